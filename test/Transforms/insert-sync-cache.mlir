// RUN: hivm-opt %s --hivm-insert-sync | FileCheck %s

!gm = memref<8xf32, #hivm.address_space<gm>>
!ub = memref<8xf32, #hivm.address_space<ub>>

// The store reaches memory only with the flush, so the flag has to follow that.
// CHECK:      memref.store
// CHECK-NEXT: hivm.hir.dcci
// CHECK-NEXT: set_flag[<PIPE_S>, <PIPE_MTE2>
func.func @flushed(%x: !gm, %value: f32) {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() : !ub
  memref.store %value, %x[%c0] : !gm
  hivm.hir.dcci(<all_cache_lines>, <out>)
  hivm.hir.load ins(%x : !gm) outs(%a : !ub)
  return
}
