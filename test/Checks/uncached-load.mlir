// RUN: %exits 1 hivm-run %s --entry faulty --werror 2>&1 | FileCheck %s
// RUN: hivm-run %s --entry fixed --werror
// CHECK: warning: cache-line-sharing: S reads in z[0, 64), which this core may still hold from before it was written

// A load marked disableDCache bypasses the scalar cache, so it cannot be stale.
!g = memref<8xf32, #hivm.address_space<gm>>
!u = memref<8xf32, #hivm.address_space<ub>>
func.func @faulty(%x: !g, %z: !g) {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %i = arith.constant 0 : index
  hivm.hir.load ins(%x : !g) outs(%a : !u)
  %old = memref.load %z[%i] : !g
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%a : !u) outs(%z : !g)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  %new = memref.load %z[%i] : !g
  %sum = arith.addf %old, %new : f32
  memref.store %sum, %a[%i] : !u
  return
}
func.func @fixed(%x: !g, %z: !g) {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %i = arith.constant 0 : index
  hivm.hir.load ins(%x : !g) outs(%a : !u)
  %old = memref.load %z[%i] {disableDCache = 0 : i32} : !g
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%a : !u) outs(%z : !g)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  %new = memref.load %z[%i] {disableDCache = 0 : i32} : !g
  %sum = arith.addf %old, %new : f32
  memref.store %sum, %a[%i] : !u
  return
}
