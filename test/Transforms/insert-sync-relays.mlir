// RUN: hivm-opt %s --hivm-insert-sync=target=dav-3510 --split-input-file --verify-diagnostics | FileCheck %s

!gm = memref<16x16xf32, #hivm.address_space<gm>>
!l0c = memref<1x1x16x16xf32, #hivm.address_space<cc>>
!ub = memref<16x16xf32, #hivm.address_space<ub>>

// Neither end of the cross-core flag is on the pipe that moves the data.
// CHECK-LABEL: @both_ends_mix_aic
// CHECK:       wait_flag[<PIPE_FIX>, <PIPE_MTE1>
// CHECK-NEXT:  sync_block_set
func.func @both_ends_mix_aic(%workspace: !gm) {
  %product = memref.alloc() : !l0c
  hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%product : !l0c) outs(%workspace : !gm)
  // expected-remark @below {{ordered FIX before MTE1}}
  hivm.hir.sync_block_set[<CUBE>, <PIPE_MTE1>, <PIPE_V>] flag = 0
  return
}
// CHECK-LABEL: @both_ends_mix_aiv
// CHECK:       sync_block_wait
// CHECK-NEXT:  set_flag[<PIPE_V>, <PIPE_MTE2>
func.func @both_ends_mix_aiv(%workspace: !gm) {
  %copy = memref.alloc() : !ub
  // expected-remark @below {{ordered V before MTE2}}
  hivm.hir.sync_block_wait[<VECTOR>, <PIPE_MTE1>, <PIPE_V>] flag = 0
  hivm.hir.load ins(%workspace : !gm) outs(%copy : !ub)
  return
}

// -----

!gm = memref<?x16xf32, #hivm.address_space<gm>>
!tile = memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
!l0c = memref<1x1x16x16xf32, #hivm.address_space<cc>>
!ub = memref<16x16xf32, #hivm.address_space<ub>>

// No flag joins the cores, and data decides whether the tiles overlap.
func.func @unrelated_mix_aic(%workspace: !gm, %at: f32) {
  %product = memref.alloc() : !l0c
  %whole = arith.fptosi %at : f32 to i32
  %row = arith.index_cast %whole : i32 to index
  %tile = memref.subview %workspace[%row, 0] [16, 16] [1, 1] : !gm to !tile
  // expected-note @below {{the earlier access is here}}
  hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%product : !l0c) outs(%tile : !tile)
  return
}
func.func @unrelated_mix_aiv(%workspace: !gm, %at: f32) {
  %c0 = arith.constant 0 : index
  %copy = memref.alloc() : !ub
  %tile = memref.subview %workspace[%c0, 0] [16, 16] [1, 1] : !gm to !tile
  // expected-warning @below {{proved only on chip after insertion: @unrelated}}
  hivm.hir.load ins(%tile : !tile) outs(%copy : !ub)
  return
}
