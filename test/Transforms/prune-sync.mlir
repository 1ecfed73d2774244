// RUN: hivm-opt %s --hivm-prune-sync --split-input-file --verify-diagnostics | FileCheck %s

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>

// CHECK-LABEL: @cautious
// CHECK:       hivm.hir.load
// CHECK-NEXT:  set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT:  wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT:  hivm.hir.vexp
// CHECK-NEXT:  set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
// CHECK-NEXT:  wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
// CHECK-NEXT:  hivm.hir.store
// CHECK-NEXT:  pipe_barrier[<PIPE_ALL>]
func.func @cautious(%x: !gm, %y: !gm) {
  %address = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%address) : !ub
  hivm.hir.load ins(%x : !gm) outs(%a : !ub)
  // expected-remark @below {{removed flag MTE2->MTE3, which the proof does not need}}
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.vexp ins(%a : !ub) outs(%a : !ub)
  // expected-remark @below {{removed a barrier on ALL, which the proof does not need}}
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.store ins(%a : !ub) outs(%y : !gm)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  return
}

// -----

!gm = memref<?xf32, #hivm.address_space<gm>>
!tile = memref<64xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>

// A proof would hold without the barrier, since it leaves open whether the two tiles overlap.
// CHECK-LABEL: @tiles_may_overlap
// CHECK:       hivm.hir.store
// CHECK-NEXT:  pipe_barrier[<PIPE_MTE3>]
func.func @tiles_may_overlap(%y: !gm, %i: index, %j: index) {
  %address = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%address) : !ub
  %first = memref.subview %y[%i] [64] [1] : !gm to !tile
  %second = memref.subview %y[%j] [64] [1] : !gm to !tile
  hivm.hir.store ins(%a : !ub) outs(%first : !tile)
  hivm.hir.pipe_barrier[<PIPE_MTE3>]
  hivm.hir.store ins(%a : !ub) outs(%second : !tile)
  return
}

// -----

// CHECK-LABEL: @wrong
// CHECK-NEXT:  pipe_barrier[<PIPE_V>]
func.func @wrong() {
  hivm.hir.pipe_barrier[<PIPE_V>]
  // expected-warning @below {{not proved, so not pruned: @wrong: flag V->MTE2 0 may not be set by now}}
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
  return
}

// -----

// CHECK-LABEL: @blocks_meet
// CHECK-NEXT:  pipe_barrier[<PIPE_V>]
func.func @blocks_meet() attributes {hivm.func_core_type = #hivm.func_core_type<AIV>} {
  hivm.hir.pipe_barrier[<PIPE_V>]
  // expected-warning @below {{not pruned: @blocks_meet orders its blocks, and a proof covers only one}}
  hivm.hir.sync_block[<ALL_VECTOR>, 1 : i64] tvector_pipe = <PIPE_MTE3>
  return
}

// -----

!gm = memref<?xf32, #hivm.address_space<gm>>
!tile = memref<64xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>

// The pair is undecided with the flag and without it. The barriers have no part in its order.
// CHECK-LABEL: @same_tile_only
// CHECK-NOT:   pipe_barrier
// CHECK:       set_flag[<PIPE_MTE3>, <PIPE_MTE2>
// CHECK-NEXT:  wait_flag[<PIPE_MTE3>, <PIPE_MTE2>
// CHECK-NOT:   pipe_barrier
// CHECK:       return
func.func @same_tile_only(%y: !gm, %i: index, %j: index) {
  %a = memref.alloc() : !ub
  %b = memref.alloc() : !ub
  %first = memref.subview %y[%i] [64] [1] : !gm to !tile
  %second = memref.subview %y[%j] [64] [1] : !gm to !tile
  // expected-remark @below {{removed a barrier on ALL}}
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%a : !ub) outs(%first : !tile)
  %same = arith.cmpi eq, %i, %j : index
  scf.if %same {
    hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
  }
  hivm.hir.load ins(%second : !tile) outs(%b : !ub)
  // expected-remark @below {{removed a barrier on MTE3}}
  hivm.hir.pipe_barrier[<PIPE_MTE3>]
  return
}
