// Correct sync, on which the verifier stays silent for both targets.
// RUN: hivm-opt %s --hivm-verify-sync=target=dav-2201 --verify-diagnostics
// RUN: hivm-opt %s --hivm-verify-sync=target=Ascend950PR_9579 --verify-diagnostics
// RUN: %exits 1 hivm-opt %s --hivm-verify-sync=target=dav-9 2>&1 | FileCheck %s

// CHECK: error: unknown target 'dav-9'; use dav-2201, dav-3510 or a part such as Ascend910B1

!l1 = memref<1x1x16x16xf16, #hivm.address_space<cbuf>>
!l0c = memref<1x1x16x16xf32, #hivm.address_space<cc>>

func.func @ids_that_can_match(%c: i1, %unknown: i64) {
  %three = arith.constant 3 : i32
  %wraps_to_seven = arith.constant 263 : i32
  %too_large = arith.constant 8 : i64
  %true = arith.constant true
  %a = arith.extui %three : i32 to i64
  %byte = arith.trunci %wraps_to_seven : i32 to i8
  %b = arith.extsi %byte : i8 to i64
  %either = arith.select %c, %a, %b : i64
  %always = arith.select %true, %either, %too_large : i64
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, %always]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID7>]
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, %unknown]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID2>]
  hivm.hir.pipe_barrier[<PIPE_V>]
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  return
}

func.func @partners_inside_a_product(%a: !l1, %c: !l0c, %first: i1, %n: index) {
  %none = arith.constant -1 : i64
  %id = arith.constant 2 : i64
  %maybe = arith.select %first, %id, %none : i64
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID2>]
  hivm.hir.mmadL1 ins(%a, %a, %first, %n, %n, %n : !l1, !l1, i1, index, index, index)
      outs(%c : !l0c)
      sync_related_args(%maybe, %none, %none, %id, %none, %none, %none
                        : i64, i64, i64, i64, i64, i64, i64)
  hivm.hir.wait_flag[<PIPE_MTE1>, <PIPE_MTE2>, <EVENT_ID2>]
  return
}

func.func private @announce() {
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_S>, <EVENT_ID0>]
  return
}

func.func @partner_in_a_callee() attributes {hivm.func_core_type = #hivm.func_core_type<AIC>} {
  call @announce() : () -> ()
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_S>, <EVENT_ID0>]
  return
}

func.func private @elsewhere()

func.func @partner_out_of_sight() {
  call @elsewhere() : () -> ()
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  return
}

tt.func @scopes() {
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
  scope.scope : () -> () {
    hivm.hir.sync_block_set[<CUBE>, <PIPE_MTE1>, <PIPE_MTE3>] flag = 15
    scope.return
  } {hivm.tcore_type = #hivm.tcore_type<CUBE>}
  scope.scope : () -> () {
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.sync_block_wait[<VECTOR>, <PIPE_MTE1>, <PIPE_MTE3>] flag = 15
    scope.return
  } {hivm.tcore_type = #hivm.tcore_type<VECTOR>}
  hivm.hir.sync_block[<ALL>] tcube_pipe = <PIPE_ALL> tvector_pipe = <PIPE_ALL>
  hivm.hir.sync_block[<ALL_SUB_VECTOR>, 3] tvector_pipe = <PIPE_ALL>
  tt.return
}

// A dump may hold one half of a kernel.
func.func @lone_mix_aiv() {
  hivm.hir.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_MTE2>] flag = 0
  return
}
