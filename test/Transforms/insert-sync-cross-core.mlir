// RUN: hivm-opt %s --hivm-insert-sync --verify-diagnostics -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: hivm-run %t.mlir --sweep 0=0..40
// RUN: hivm-opt %s --hivm-insert-sync=cross-core=false 2>&1 | FileCheck %s --check-prefix=LOCAL

// LOCAL:     warning: not proved after insertion
// LOCAL-NOT: sync_block

// RUN: hivm-opt %S/../Litmus/result-announced-on-wrong-pipe.bug.mlir --hivm-insert-sync 2>&1 | FileCheck %s --check-prefix=RELAY
// RELAY:      remark: ordered FIX before MTE1, so that a cross-core flag covers the data
// RELAY:      wait_flag[<PIPE_FIX>, <PIPE_MTE1>,
// RELAY-NEXT: sync_block_set[<CUBE>, <PIPE_MTE1>,

!gm = memref<?x16xf32, #hivm.address_space<gm>>
!tile = memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
!l0c = memref<1x1x16x16xf32, #hivm.address_space<cc>>
!ub = memref<16x16xf32, #hivm.address_space<ub>>

// No tile is written twice, so only the limit of the counter calls for a flag back to the cube.
// CHECK-LABEL: @hand_off_mix_aic
// CHECK:       scf.for
// CHECK:       sync_block_wait[<CUBE>, <PIPE_MTE2>, <PIPE_FIX>]
// CHECK-NEXT:  hivm.hir.fixpipe
// CHECK-NEXT:  sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_MTE2>]
// CHECK-LABEL: @hand_off_mix_aiv
// CHECK:       scf.for
// CHECK:       sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_MTE2>]
// CHECK:       hivm.hir.load
// CHECK-NEXT:  sync_block_set[<VECTOR>, <PIPE_MTE2>, <PIPE_FIX>]
func.func @hand_off(%n: index, %workspace: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %address = arith.constant 0 : i64
  %product = hivm.hir.pointer_cast(%address) : !l0c
  %copy = hivm.hir.pointer_cast(%address) : !ub
  scf.for %i = %c0 to %n step %c1 {
    %row = arith.muli %i, %c16 : index
    %tile = memref.subview %workspace[%row, 0] [16, 16] [1, 1] : !gm to !tile
    hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%product : !l0c) outs(%tile : !tile)
    scope.scope : () -> () {
      hivm.hir.load ins(%tile : !tile) outs(%copy : !ub)
      scope.return
    } {hivm.tcore_type = #hivm.tcore_type<VECTOR>}
  }
  return
}
