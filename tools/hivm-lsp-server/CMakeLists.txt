hivm_add_tool(hivm-lsp-server HIVMVendorSyntax MLIRLspServerLib $<TARGET_NAME_IF_EXISTS:LLVMSupportLSP>)
