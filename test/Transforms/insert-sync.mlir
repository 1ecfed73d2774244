// RUN: hivm-opt %s --hivm-insert-sync --split-input-file --verify-diagnostics | FileCheck %s

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>

// A set goes right after its producer, and a wait right before its consumer.
// CHECK-LABEL: @early_and_late
// CHECK:       hivm.hir.load
// CHECK-NEXT:  set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT:  hivm.hir.load
// CHECK-NEXT:  set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID1>]
// CHECK-NEXT:  wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT:  hivm.hir.vexp
// CHECK-NEXT:  pipe_barrier[<PIPE_V>]
// CHECK-NEXT:  wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID1>]
// CHECK-NEXT:  hivm.hir.vadd
// CHECK-NEXT:  pipe_barrier[<PIPE_ALL>]
func.func @early_and_late(%x: !gm, %y: !gm) {
  %c0 = arith.constant 0 : i64
  %c256 = arith.constant 256 : i64
  %a = hivm.hir.pointer_cast(%c0) : !ub
  %b = hivm.hir.pointer_cast(%c256) : !ub
  hivm.hir.load ins(%x : !gm) outs(%a : !ub)
  hivm.hir.load ins(%y : !gm) outs(%b : !ub)
  hivm.hir.vexp ins(%a : !ub) outs(%a : !ub)
  hivm.hir.vadd ins(%a, %b : !ub, !ub) outs(%b : !ub)
  return
}

// -----

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>

// The load runs in the first iteration only, so the last one says nothing about it.
// CHECK-LABEL: @leaves_a_loop_early
// CHECK:       hivm.hir.load
// CHECK:       wait_flag[<PIPE_MTE2>, <PIPE_MTE3>,
// CHECK-NEXT:  hivm.hir.store
func.func @leaves_a_loop_early(%x: !gm, %y: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %address = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%address) : !ub
  scf.for %i = %c0 to %c3 step %c1 {
    %first = arith.cmpi eq, %i, %c0 : index
    scf.if %first {
      hivm.hir.load ins(%x : !gm) outs(%a : !ub)
    }
  }
  hivm.hir.store ins(%a : !ub) outs(%y : !gm)
  return
}

// -----

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>

// CHECK-LABEL: @unprimed
// CHECK:       set_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID3>]
// CHECK:       scf.for
func.func @unprimed(%n: index, %x: !gm, %y: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %address = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%address) : !ub
  scf.for %i = %c0 to %n step %c1 {
    // expected-remark @below {{added a set that flag MTE3->MTE2 3 lacked}}
    hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID3>]
    hivm.hir.load ins(%x : !gm) outs(%a : !ub)
    hivm.hir.store ins(%a : !ub) outs(%y : !gm)
    hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID3>]
  }
  hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID3>]
  return
}

// -----

// CHECK-LABEL: @any_id
// CHECK-NEXT:  pipe_barrier[<PIPE_ALL>]
func.func @any_id(%id: i64) {
  // expected-remark @below {{replaced flag V->MTE2}}
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, %id]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, %id]
  return
}

// -----

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>

// The kernel's own flag may have any id, so none is left.
// CHECK-LABEL: @out_of_ids
// CHECK:       hivm.hir.load
// CHECK-NEXT:  pipe_barrier[<PIPE_ALL>]
// CHECK-NEXT:  hivm.hir.vexp
func.func @out_of_ids(%any: i64, %x: !gm) {
  %c0 = arith.constant 0 : i64
  %c7 = arith.constant 7 : i64
  %id = arith.andi %any, %c7 : i64
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, %id]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, %id]
  %a = hivm.hir.pointer_cast(%c0) : !ub
  hivm.hir.load ins(%x : !gm) outs(%a : !ub)
  // expected-remark @below {{out of ids for flags from MTE2 to V (0 are free): PIPE_ALL barriers take the place of flags}}
  hivm.hir.vexp ins(%a : !ub) outs(%a : !ub)
  return
}

// -----

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>

func.func private @elsewhere(!ub)

// CHECK-LABEL: @unknown_op
// CHECK:       hivm.hir.load
// CHECK-NEXT:  pipe_barrier[<PIPE_ALL>]
// CHECK-NEXT:  call @elsewhere
// CHECK-NEXT:  pipe_barrier[<PIPE_ALL>]
func.func @unknown_op(%x: !gm) attributes {hacc.entry} {
  %c0 = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%c0) : !ub
  hivm.hir.load ins(%x : !gm) outs(%a : !ub)
  // expected-remark @below {{what this op touches is not known, so PIPE_ALL barriers isolate it}}
  // expected-warning @below {{not proved after insertion: @unknown_op: @elsewhere has no body}}
  func.call @elsewhere(%a) : (!ub) -> ()
  hivm.hir.vexp ins(%a : !ub) outs(%a : !ub)
  return
}

// -----

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>

// CHECK-LABEL: @exempt
// CHECK:       hivm.hir.load
// CHECK-NEXT:  hivm.hir.vexp
func.func @exempt(%x: !gm) attributes {hivm.disable_auto_sync} {
  %c0 = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%c0) : !ub
  hivm.hir.load ins(%x : !gm) outs(%a : !ub)
  // expected-warning @below {{not proved after insertion: @exempt: V writes ub[0, 256) that MTE2 may still write}}
  hivm.hir.vexp ins(%a : !ub) outs(%a : !ub)
  return
}
