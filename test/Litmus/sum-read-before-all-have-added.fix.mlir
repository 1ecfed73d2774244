// RUN: hivm-run %s --block-dim 16 --arg 0=0 --werror
// RUN: hivm-opt %s --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROOF
// RUN: hivm-opt %s --hivm-strip-sync --hivm-insert-sync | hivm-run - --block-dim 16 --arg 0=0 --werror
// PROOF: remark: proved

// The corrected twin of sum-read-before-all-have-added.bug.mlir.
func.func @sum_read_before_all_have_added_mix_aiv(%n: index, %Z: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>, hivm.core_ratio = #hivm.core_ratio<1, 1>} {
  %one = arith.constant 1.0 : f32
  %c4096_i64 = arith.constant 4096 : i64
  %c0 = arith.constant 0 : index
  %c8192_i64 = arith.constant 8192 : i64
  %a = hivm.hir.pointer_cast(%c4096_i64) : memref<16x16xf32, #hivm.address_space<ub>>
  %block_i64 = hivm.hir.get_block_idx -> i64
  %block = arith.index_cast %block_i64 : i64 to index
  %b = hivm.hir.pointer_cast(%c8192_i64) : memref<16x16xf32, #hivm.address_space<ub>>
  hivm.hir.vbrc ins(%one : f32) outs(%a : memref<16x16xf32, #hivm.address_space<ub>>)
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  %0 = memref.subview %Z[%c0, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
  hivm.hir.store ins(%a : memref<16x16xf32, #hivm.address_space<ub>>) outs(%0 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) atomic = <add>
  hivm.hir.sync_block_set[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 0 sync_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>
  hivm.hir.sync_block_wait[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 0 sync_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>
  %1 = arith.cmpi eq, %block, %c0 : index
  scf.if %1 {
    %2 = memref.subview %Z[%c0, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%2 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) outs(%b : memref<16x16xf32, #hivm.address_space<ub>>)
  }
  return
}

// Only a mixed kernel is given a sync unit.
func.func @sum_read_before_all_have_added_mix_aic(%n: index, %Z: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIC>, hivm.core_ratio = #hivm.core_ratio<1, 1>} {
  return
}
