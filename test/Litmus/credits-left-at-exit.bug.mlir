// RUN: %exits 1 hivm-run %s --arg 0=0 --werror 2>&1 | FileCheck %s --check-prefix=COUNTER-LEAK
// RUN: hivm-opt %s --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROOF
// COUNTER-LEAK: warning: counter-leak:
// PROOF: warning: not proved

// The vector cores return a credit that the cube never collects.
func.func @credits_left_at_exit_mix_aic(%n: index) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIC>, hivm.part_of_mix} {
  hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_MTE2>] flag = 0
  return
}
func.func @credits_left_at_exit_mix_aiv(%n: index) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>, hivm.part_of_mix} {
  hivm.hir.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_MTE2>] flag = 0
  hivm.hir.sync_block_set[<VECTOR>, <PIPE_MTE2>, <PIPE_FIX>] flag = 1
  return
}
