set(LLVM_TARGET_DEFINITIONS Attributes.td)
mlir_tablegen(Dialect.h.inc -gen-dialect-decls)
mlir_tablegen(Dialect.cpp.inc -gen-dialect-defs)
mlir_tablegen(Enums.h.inc -gen-enum-decls)
mlir_tablegen(Enums.cpp.inc -gen-enum-defs)
mlir_tablegen(Attributes.h.inc -gen-attrdef-decls -attrdefs-dialect=hivm)
mlir_tablegen(Attributes.cpp.inc -gen-attrdef-defs -attrdefs-dialect=hivm)

set(LLVM_TARGET_DEFINITIONS DataOp.td)
mlir_tablegen(DataOp.h.inc -gen-op-interface-decls)
mlir_tablegen(DataOp.cpp.inc -gen-op-interface-defs)

# Each group of ops is compiled apart, and most code needs the classes of only the first two.
foreach(group Sync Scalar Transfer Elementwise Vector Cube Indexed Library)
  set(LLVM_TARGET_DEFINITIONS ${group}Ops.td)
  mlir_tablegen(${group}Ops.h.inc -gen-op-decls)
  mlir_tablegen(${group}Ops.cpp.inc -gen-op-defs)
endforeach()
hivm_add_tablegen_target(HIVMDialectIncGen)
