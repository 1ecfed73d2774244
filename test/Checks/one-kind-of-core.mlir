// RUN: hivm-run %s --entry alone --block-dim 4 2>&1 | FileCheck %s
// RUN: hivm-run %s --entry mixed --block-dim 4 --werror
// CHECK: warning: doubtful-sync:

// A launch of vector cores alone is given no sync unit.
func.func @alone() attributes {hivm.func_core_type = #hivm.func_core_type<AIV>} {
  hivm.hir.sync_block_set[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 0 sync_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>
  hivm.hir.sync_block_wait[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 0 sync_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>
  return
}
func.func @mixed_mix_aic() attributes {hivm.func_core_type = #hivm.func_core_type<AIC>} {
  return
}
func.func @mixed_mix_aiv() attributes {hivm.func_core_type = #hivm.func_core_type<AIV>} {
  hivm.hir.sync_block_set[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 0 sync_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>
  hivm.hir.sync_block_wait[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 0 sync_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>
  return
}
