// RUN: hivm-opt %s --hivm-split-cores -o %t
// RUN: FileCheck %s < %t
// RUN: hivm-opt %t --hivm-split-cores | diff - %t

!ub = memref<16xi32, #hivm.address_space<ub>>
!gm = memref<16xi32, #hivm.address_space<gm>>
!l1 = memref<16xi32, #hivm.address_space<cbuf>>

// Both cores get the loop. Arithmetic goes wherever it is needed, whichever scope holds it.
// CHECK-LABEL: func.func @scopes_mix_aic(
// CHECK-SAME:    hivm.func_core_type = #hivm.func_core_type<AIC>, hivm.part_of_mix
// CHECK:         scf.for
// CHECK-NEXT:      %[[ID:.*]] = arith.index_cast
// CHECK-NEXT:      sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_MTE2>] flag = %[[ID]]
// CHECK-NEXT:      pipe_barrier[<PIPE_ALL>]
// CHECK-NEXT:    }
// CHECK-LABEL: func.func @scopes_mix_aiv(
// CHECK-SAME:    hivm.func_core_type = #hivm.func_core_type<AIV>, hivm.part_of_mix
// CHECK:         scf.for
// CHECK-NEXT:      %[[ID:.*]] = arith.index_cast
// CHECK-NEXT:      sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_MTE2>] flag = %[[ID]]
// CHECK-NEXT:    }
tt.func public @scopes(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %id = scope.scope : () -> i64 {
      %cast = arith.index_cast %i : index to i64
      hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_MTE2>] flag = %cast
      hivm.hir.pipe_barrier[<PIPE_ALL>]
      scope.return %cast : i64
    } {hivm.tcore_type = #hivm.tcore_type<CUBE>}
    scope.scope : () -> () {
      hivm.hir.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_MTE2>] flag = %id
      scope.return
    } {hivm.tcore_type = #hivm.tcore_type<VECTOR>}
  }
  tt.return
}

// CHECK-LABEL: func.func @no_scopes_mix_aic(
// CHECK-NEXT:    hivm.hir.load {{.*}}<cbuf>
// CHECK-NEXT:    pipe_barrier[<PIPE_ALL>]
// CHECK-NEXT:    return
// CHECK-LABEL: func.func @no_scopes_mix_aiv(
// CHECK-NEXT:    hivm.hir.load {{.*}}<ub>
// CHECK-NEXT:    set_flag
// CHECK-NEXT:    wait_flag
// CHECK-NEXT:    hivm.hir.store
// CHECK-NEXT:    pipe_barrier[<PIPE_ALL>]
func.func @no_scopes(%gm: !gm, %ub: !ub, %l1: !l1) {
  hivm.hir.load ins(%gm : !gm) outs(%l1 : !l1)
  hivm.hir.load ins(%gm : !gm) outs(%ub : !ub)
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.store ins(%ub : !ub) outs(%gm : !gm)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  return
}

// A shared loop may carry a value that only one core has, if only that core needs it.
// CHECK-LABEL: func.func @carried_mix_aic(
// CHECK-NOT:     memref.
// CHECK:         pipe_barrier[<PIPE_FIX>]
// CHECK-NOT:     memref.
// CHECK-LABEL: func.func @carried_mix_aiv(
// CHECK:         memref.load
// CHECK:         memref.store
func.func @carried(%ub: !ub, %n: index, %start: i32) {
  %c1 = arith.constant 1 : index
  %total = scf.for %i = %c1 to %n step %c1 iter_args(%sum = %start) -> i32 {
    hivm.hir.pipe_barrier[<PIPE_FIX>]
    %x = memref.load %ub[%i] : !ub
    %next = arith.addi %sum, %x : i32
    scf.yield %next : i32
  }
  memref.store %total, %ub[%c1] : !ub
  return
}

// CHECK-LABEL: func.func private @helper_mix_aic(
// CHECK-LABEL: func.func private @helper_mix_aiv(
// CHECK-LABEL: func.func @caller_mix_aic(
// CHECK-NEXT:    call @helper_mix_aic()
// CHECK-LABEL: func.func @caller_mix_aiv(
// CHECK-NEXT:    call @helper_mix_aiv()
func.func @helper() {
  hivm.hir.pipe_barrier[<PIPE_M>]
  hivm.hir.pipe_barrier[<PIPE_V>]
  return
}
func.func @caller() {
  call @helper() : () -> ()
  return
}

// CHECK-LABEL: func.func @one_core() attributes {hivm.func_core_type = #hivm.func_core_type<AIC>}
// CHECK-NEXT:    pipe_barrier[<PIPE_MTE2>]
// CHECK-NEXT:    return
tt.func @one_core() {
  scope.scope : () -> () {
    hivm.hir.pipe_barrier[<PIPE_MTE2>]
    scope.return
  } {hivm.tcore_type = #hivm.tcore_type<CUBE>}
  tt.return
}
