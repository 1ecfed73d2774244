// RUN: %exits 1 hivm-run %s --entry faulty --werror 2>&1 | FileCheck %s
// RUN: hivm-run %s --entry fixed --werror
// CHECK: warning: cache-line-sharing: MTE2 reads in x[0, 64), but a scalar store to it may still be in its core's cache
// CHECK: warning: state-leak: this scalar store to x[0, 64) is still in the core's cache when the kernel ends, so the next kernel may read the old value

// A dcci of the UB lines does not write back a line of GM.
!g = memref<8xf32, #hivm.address_space<gm>>
!u = memref<8xf32, #hivm.address_space<ub>>
func.func @faulty(%x: !g) {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %i = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  memref.store %one, %x[%i] : !g
  hivm.hir.dcci(<all_cache_lines>, <ub>)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.load ins(%x : !g) outs(%a : !u)
  return
}
func.func @fixed(%x: !g) {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %i = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  memref.store %one, %x[%i] : !g
  hivm.hir.dcci(<all_cache_lines>, <out>)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.load ins(%x : !g) outs(%a : !u)
  return
}
