// RUN: hivm-run %s --block-dim 4 --arg 0=4 --werror
// RUN: %exits 1 hivm-run %s --block-dim 4 --arg 0=3 --werror 2>&1 | FileCheck %s --check-prefix=DEADLOCK
// RUN: not hivm-opt %s --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROOF
// DEADLOCK: error: deadlock:
// PROOF: error: deadlock:

// Blocks with no work skip a barrier that counts every launched core.
func.func @block_skips_all_core_barrier_mix_aiv(%n: index, %W: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>, hivm.core_ratio = #hivm.core_ratio<1, 1>} {
  %one = arith.constant 1.0 : f32
  %c4096_i64 = arith.constant 4096 : i64
  %c16 = arith.constant 16 : index
  %c0 = arith.constant 0 : index
  %c8192_i64 = arith.constant 8192 : i64
  %block_i64 = hivm.hir.get_block_idx -> i64
  %block = arith.index_cast %block_i64 : i64 to index
  %a = hivm.hir.pointer_cast(%c4096_i64) : memref<16x16xf32, #hivm.address_space<ub>>
  %b = hivm.hir.pointer_cast(%c8192_i64) : memref<16x16xf32, #hivm.address_space<ub>>
  %0 = arith.cmpi slt, %block, %n : index
  scf.if %0 {
    hivm.hir.vbrc ins(%one : f32) outs(%a : memref<16x16xf32, #hivm.address_space<ub>>)
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    %1 = arith.muli %block, %c16 : index
    %2 = memref.subview %W[%1, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.store ins(%a : memref<16x16xf32, #hivm.address_space<ub>>) outs(%2 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>)
    hivm.hir.sync_block_set[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 0 sync_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>
    hivm.hir.sync_block_wait[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 0 sync_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>
  }
  %3 = memref.subview %W[%c0, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
  hivm.hir.load ins(%3 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) outs(%b : memref<16x16xf32, #hivm.address_space<ub>>)
  return
}

// Only a mixed kernel is given a sync unit.
func.func @block_skips_all_core_barrier_mix_aic(%n: index, %W: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIC>, hivm.core_ratio = #hivm.core_ratio<1, 1>} {
  return
}
