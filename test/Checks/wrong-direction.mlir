// RUN: %exits 1 hivm-run %s --entry faulty --werror 2>&1 | FileCheck %s
// RUN: hivm-run %s --entry fixed --werror
// CHECK: error: bad-operand: hivm.hir.load needs its src in gm, but it is in ub

// A load has to start in GM.
!g = memref<8xf32, #hivm.address_space<gm>>
!u = memref<8xf32, #hivm.address_space<ub>>
func.func @faulty(%x: !g) {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %b_at = arith.constant 32 : i64
  %b = hivm.hir.pointer_cast(%b_at) : !u
  hivm.hir.load ins(%x : !g) outs(%a : !u)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.load ins(%a : !u) outs(%b : !u)
  return
}
func.func @fixed(%x: !g) {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %b_at = arith.constant 32 : i64
  %b = hivm.hir.pointer_cast(%b_at) : !u
  hivm.hir.load ins(%x : !g) outs(%a : !u)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.copy ins(%a : !u) outs(%b : !u)
  return
}
