// RUN: %exits 1 hivm-run %s --entry faulty --werror 2>&1 | FileCheck %s
// RUN: hivm-run %s --entry fixed --werror
// CHECK: error: double-set: the library's routine for hivm.hir.vreduce sets flag [V, S, 7] itself, while the kernel holds it

// The kernel holds V->S 7 across a reduction, whose routine sets V->S 7 itself.
!u = memref<4096xf32, #hivm.address_space<ub>>
!r = memref<1xf32, #hivm.address_space<ub>>
func.func @faulty() {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %r_at = arith.constant 16384 : i64
  %r = hivm.hir.pointer_cast(%r_at) : !r
  %one = arith.constant 1.0 : f32
  hivm.hir.vbrc ins(%one : f32) outs(%a : !u)
  hivm.hir.pipe_barrier[<PIPE_V>]
  hivm.hir.set_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID7>]
  hivm.hir.vreduce <prod> ins(%a : !u) outs(%r : !r) reduce_dims = [0]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID7>]
  return
}
func.func @fixed() {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %r_at = arith.constant 16384 : i64
  %r = hivm.hir.pointer_cast(%r_at) : !r
  %one = arith.constant 1.0 : f32
  hivm.hir.vbrc ins(%one : f32) outs(%a : !u)
  hivm.hir.pipe_barrier[<PIPE_V>]
  hivm.hir.set_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID0>]
  hivm.hir.vreduce <prod> ins(%a : !u) outs(%r : !r) reduce_dims = [0]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID0>]
  return
}
