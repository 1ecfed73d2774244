// RUN: hivm-opt %s --hivm-verify-sync --split-input-file --verify-diagnostics

func.func @vector_pairs() attributes {hivm.func_core_type = #hivm.func_core_type<AIV>} {
  // expected-error @+1 {{illegal-sync: set_flag needs pipe M, which this core lacks; the AIV of dav-2201 has S, V, MTE2, MTE3}}
  hivm.hir.set_flag[<PIPE_M>, <PIPE_V>, <EVENT_ID0>]
  // expected-error @+1 {{illegal-sync: wait_flag cannot name PIPE_ALL}}
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_ALL>, <EVENT_ID0>]
  // expected-error @+2 {{the AIV of dav-2201 has no flags from V to V; V can signal S, MTE2, MTE3}}
  // expected-note @+1 {{pipe_barrier[V] orders a pipe against itself}}
  hivm.hir.set_flag[<PIPE_V>, <PIPE_V>, <EVENT_ID0>]
  // expected-error @+1 {{there is no barrier on S}}
  hivm.hir.pipe_barrier[<PIPE_S>]
  // expected-error @+1 {{pipe_barrier needs pipe MTE4}}
  hivm.hir.pipe_barrier[<PIPE_MTE4>]
  // expected-error @+1 {{get_buf needs dav-3510, but the target is dav-2201}}
  hivm.hir.get_buf[<PIPE_V>, 0, false]
  // expected-error @+1 {{sync_intra_block_set needs dav-3510}}
  hivm.hir.sync_intra_block_set[<VECTOR>, <PIPE_V>, 0]
  return
}

func.func @cube_pairs() {
  // expected-error @+1 {{the AIC of dav-2201 has no flags from M to MTE3; M can signal S, MTE1, MTE2, FIX}}
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE3>, <EVENT_ID0>]
  // expected-warning @+1 {{has no documented flags from S to M}}
  hivm.hir.set_flag[<PIPE_S>, <PIPE_M>, <EVENT_ID0>]
  // expected-error @+1 {{sync_block_set needs pipe V, which this core lacks}}
  hivm.hir.sync_block_set[<CUBE>, <PIPE_V>, <PIPE_S>] flag = 0
  // expected-error @+1 {{sync_block_wait cannot name PIPE_ALL}}
  hivm.hir.sync_block_wait[<CUBE>, <PIPE_V>, <PIPE_ALL>] flag = 0
  // expected-error @+1 {{joins the AIVs of a block, but the AIC runs this op}}
  hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_S>] flag = 0
      sync_instr_mode = <INTER_SUBBLOCK_SYNCHRONIZATION>
  // This target ignores the pipe of a wait.
  hivm.hir.sync_block_wait[<CUBE>, <PIPE_V>, <PIPE_V>] flag = 0
  return
}

// -----

!l1 = memref<1x1x16x16xf16, #hivm.address_space<cbuf>>
!gm = memref<16x16xf16, #hivm.address_space<gm>>
module attributes {hacc.target = #hacc.target<"Ascend950PR_9579">} {
  func.func @newer_cube(%l1: !l1, %gm: !gm) {
    // expected-error @+1 {{nz2nd needs pipe MTE3, which this core lacks; the AIC of dav-3510 has S, M, MTE1, MTE2, FIX}}
    hivm.hir.nz2nd ins(%l1 : !l1) outs(%gm : !gm)
    // expected-error @+1 {{sync_block_wait needs pipe V}}
    hivm.hir.sync_block_wait[<CUBE>, <PIPE_V>, <PIPE_V>] flag = 0
    hivm.hir.sync_intra_block_set[<CUBE>, <PIPE_FIX>, 31]
    // expected-error @+1 {{bad-id: the flag id is 32, but must be 0 to 31}}
    hivm.hir.sync_intra_block_set[<CUBE>, <PIPE_FIX>, 32]
    hivm.hir.get_buf[<PIPE_M>, 31, false]
    // expected-error @+1 {{bad-id: the mutex id is 32, but must be 0 to 31}}
    hivm.hir.rls_buf[<PIPE_M>, 32, false]
    return
  }
}

// -----

func.func @ids(%c: i1, %unknown: i32) {
  // expected-error @+1 {{bad-id: the event id is 8, but must be 0 to 7}}
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID8>]
  // expected-note @+1 {{the id comes from here}}
  %minus = arith.constant -1 : i32
  %either = arith.select %c, %unknown, %minus : i32
  %id = arith.extsi %either : i32 to i64
  // expected-error @+1 {{bad-id: the event id can be -1, but must be 0 to 7}}
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, %id]
  // expected-error @+1 {{bad-id: the flag id is 16, but must be 0 to 15}}
  hivm.hir.sync_block[<ALL_VECTOR>, 16] tvector_pipe = <PIPE_ALL>
  return
}

// -----

// expected-note @+1 {{this runs on the AIV}}
func.func @wrong_function() attributes {hivm.func_core_type = #hivm.func_core_type<AIV>} {
  // expected-error @+1 {{this sync_block_set is for the AIC, but lies in code for the AIV}}
  hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_S>] flag = 0
  return
}

// expected-note @+1 {{this runs on the AIV}}
func.func @wrong_memory_mix_aiv(%x: memref<16xf16, #hivm.address_space<cbuf>>, %zero: f16) {
  // expected-error @+1 {{this vbrc is for the AIC, but lies in code for the AIV}}
  hivm.hir.vbrc ins(%zero : f16) outs(%x : memref<16xf16, #hivm.address_space<cbuf>>)
  return
}

tt.func @wrong_scope() {
  // expected-note @+1 {{this runs on the AIC}}
  scope.scope : () -> () {
    // expected-error @+1 {{this sync_block_wait is for the AIV, but lies in code for the AIC}}
    hivm.hir.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_MTE2>] flag = 0
    scope.return
  } {hivm.tcore_type = #hivm.tcore_type<CUBE>}
  tt.return
}

// -----

func.func @swapped_pipes() {
  // expected-error @+2 {{no-partner: nothing in this kernel awaits the flag from MTE2 to V with id 1}}
  // expected-note @+1 {{this sets the flag from MTE2 to V with id 1, and has no partner either}}
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID1>]
  // expected-error @+2 {{no-partner: nothing in this kernel sets the flag from V to MTE2 with id 1}}
  // expected-note @+1 {{this awaits the flag from V to MTE2 with id 1, and has no partner either}}
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]
  return
}

func.func @unanswered_mix_aic() {
  hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_MTE2>] flag = 0
  // expected-error @+1 {{nothing in this kernel sets the AIC's cross-core flag with id 0}}
  hivm.hir.sync_block_wait[<CUBE>, <PIPE_MTE3>, <PIPE_MTE2>] flag = 0
  return
}

func.func @unanswered_mix_aiv() {
  hivm.hir.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_MTE2>] flag = 0
  return
}

func.func @no_cube_core() {
  // expected-error @+1 {{nothing in this kernel awaits the AIC's cross-core flag with id 4}}
  hivm.hir.sync_block_set[<VECTOR>, <PIPE_MTE3>, <PIPE_MTE2>] flag = 4
  return
}
