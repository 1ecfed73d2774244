// RUN: hivm-opt %s --hivm-prove-sync --split-input-file --verify-diagnostics -o /dev/null

// RUN: %exits 1 hivm-opt %s --hivm-prove-sync=strict --split-input-file -o /dev/null 2>&1 | FileCheck %s
// CHECK: remark: proved: @scalar_after_flag
// CHECK: warning: not proved: @same_tile_only: MTE2 may read gm that MTE3 may still write
// CHECK: note: the earlier access is here

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>

// expected-note @below {{to see it}}
func.func @scalar_read_back(%y: !gm) {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() : !ub
  // expected-note @below {{the earlier access is here}}
  hivm.hir.store ins(%a : !ub) outs(%y : !gm)
  // expected-error @below {{race: S reads gm that MTE3 may still write}}
  %v = memref.load %y[%c0] : !gm
  return
}

// expected-remark @below {{proved: @scalar_after_flag}}
func.func @scalar_after_flag(%y: !gm) {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() : !ub
  hivm.hir.store ins(%a : !ub) outs(%y : !gm)
  hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_S>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_S>, <EVENT_ID0>]
  %v = memref.load %y[%c0] : !gm
  return
}

// -----

!gm = memref<?xf32, #hivm.address_space<gm>>
!rows = memref<4x8xf32, strided<[?, 1]>, #hivm.address_space<gm>>
!ub = memref<4x8xf32, #hivm.address_space<ub>>

// expected-note @below {{to see it}}
func.func @stride_from_argument(%y: !gm, %stride: index) {
  %a = memref.alloc() : !ub
  %b = memref.alloc() : !ub
  %rows = memref.reinterpret_cast %y to offset: [0], sizes: [4, 8], strides: [%stride, 1] : !gm to !rows
  // expected-note @below {{the earlier access is here}}
  hivm.hir.store ins(%a : !ub) outs(%rows : !rows)
  // expected-error @below {{race: MTE2 reads gm that MTE3 may still write}}
  hivm.hir.load ins(%rows : !rows) outs(%b : !ub)
  return
}

// expected-remark @below {{proved: @stride_and_barrier}}
func.func @stride_and_barrier(%y: !gm, %stride: index) {
  %a = memref.alloc() : !ub
  %b = memref.alloc() : !ub
  %rows = memref.reinterpret_cast %y to offset: [0], sizes: [4, 8], strides: [%stride, 1] : !gm to !rows
  hivm.hir.store ins(%a : !ub) outs(%rows : !rows)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.load ins(%rows : !rows) outs(%b : !ub)
  return
}

// -----

!gm = memref<?xf32, #hivm.address_space<gm>>
!tile = memref<64xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!fixed = memref<64xf32, strided<[1], offset: 6400>, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>

// expected-note @below {{--arg 1=100}}
func.func @one_tile_meets(%y: !gm, %i: index) {
  %c64 = arith.constant 64 : index
  %a = memref.alloc() : !ub
  %b = memref.alloc() : !ub
  %to = arith.muli %i, %c64 : index
  %first = memref.subview %y[%to] [64] [1] : !gm to !tile
  %second = memref.subview %y[6400] [64] [1] : !gm to !fixed
  // expected-note @below {{the earlier access is here}}
  hivm.hir.store ins(%a : !ub) outs(%first : !tile)
  // expected-error @below {{race: MTE2 reads gm that MTE3 may still write}}
  hivm.hir.load ins(%second : !fixed) outs(%b : !ub)
  return
}

// It is right, but the offsets alone do not show that.
// expected-remark-re @below {{proved on chip: @same_tile_only {{.*}}; 1 pair of accesses in global memory could not be decided}}
func.func @same_tile_only(%y: !gm, %i: index, %j: index) {
  %c64 = arith.constant 64 : index
  %a = memref.alloc() : !ub
  %b = memref.alloc() : !ub
  %to = arith.muli %i, %c64 : index
  %from = arith.muli %j, %c64 : index
  %first = memref.subview %y[%to] [64] [1] : !gm to !tile
  %second = memref.subview %y[%from] [64] [1] : !gm to !tile
  hivm.hir.store ins(%a : !ub) outs(%first : !tile)
  %same = arith.cmpi eq, %i, %j : index
  scf.if %same {
    hivm.hir.pipe_barrier[<PIPE_ALL>]
  }
  hivm.hir.load ins(%second : !tile) outs(%b : !ub)
  return
}
