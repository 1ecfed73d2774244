// RUN: %exits 1 hivm-run %s --entry faulty --block-dim 1 --werror 2>&1 | FileCheck %s
// RUN: hivm-run %s --entry fixed --block-dim 1 --werror
// CHECK: error: out-of-bounds: hivm.hir.store writes w[32, 64), but w has 32 bytes

// The launcher allocates blocks x the size that the host function returns.
!g = memref<8xf32, #hivm.address_space<gm>>
!u = memref<8xf32, #hivm.address_space<ub>>
!w = memref<?xi8, #hivm.address_space<gm>>
func.func @faulty(%w: !w {hacc.arg_type = #hacc.arg_type<workspace>}, %x: !g) {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %offset = arith.constant 32 : index
  %part = memref.view %w[%offset][] : !w to !g
  hivm.hir.load ins(%x : !g) outs(%a : !u)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%a : !u) outs(%part : !g)
  return
}
func.func @faulty_infer_workspace_shape_function() -> index attributes {hacc.function_kind = #hacc.function_kind<HOST>, hacc.host_func_type = #hacc.host_func_type<infer_workspace_shape_function>} {
  %bytes = arith.constant 32 : index
  return %bytes : index
}
func.func @fixed(%w: !w {hacc.arg_type = #hacc.arg_type<workspace>}, %x: !g) {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %offset = arith.constant 32 : index
  %part = memref.view %w[%offset][] : !w to !g
  hivm.hir.load ins(%x : !g) outs(%a : !u)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%a : !u) outs(%part : !g)
  return
}
func.func @fixed_infer_workspace_shape_function() -> index attributes {hacc.function_kind = #hacc.function_kind<HOST>, hacc.host_func_type = #hacc.host_func_type<infer_workspace_shape_function>} {
  %bytes = arith.constant 64 : index
  return %bytes : index
}
