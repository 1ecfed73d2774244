hivm_add_tool(hivm-run HIVMDriver)
