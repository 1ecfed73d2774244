// RUN: hivm-run %s --block-dim 8 --arg 0=0 --werror
// RUN: hivm-opt %s --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROOF
// RUN: hivm-opt %s --hivm-strip-sync --hivm-insert-sync | hivm-run - --block-dim 8 --arg 0=0 --werror
// PROOF: remark: proved

// The corrected twin of partners-in-different-groups.bug.mlir.
func.func @partners_in_different_groups_mix_aic(%n: index, %Z: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIC>, hivm.part_of_mix} {
  return
}
func.func @partners_in_different_groups_mix_aiv(%n: index, %Z: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>, hivm.part_of_mix} {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1.0 : f32
  %c4096_i64 = arith.constant 4096 : i64
  %c0 = arith.constant 0 : index
  %block_i64 = hivm.hir.get_block_idx -> i64
  %block = arith.index_cast %block_i64 : i64 to index
  %sub_i64 = hivm.hir.get_sub_block_idx -> i64
  %sub = arith.index_cast %sub_i64 : i64 to index
  %a = hivm.hir.pointer_cast(%c4096_i64) : memref<16x16xf32, #hivm.address_space<ub>>
  %0 = arith.muli %block, %c2 : index
  %1 = arith.addi %0, %sub : index
  %2 = arith.cmpi eq, %1, %c2 : index
  %3 = arith.muli %block, %c2 : index
  %4 = arith.addi %3, %sub : index
  %5 = arith.cmpi eq, %4, %c3 : index
  %6 = arith.ori %2, %5 : i1
  scf.if %6 {
    hivm.hir.vbrc ins(%one : f32) outs(%a : memref<16x16xf32, #hivm.address_space<ub>>)
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    %7 = memref.subview %Z[%c0, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.store ins(%a : memref<16x16xf32, #hivm.address_space<ub>>) outs(%7 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) atomic = <add>
    hivm.hir.sync_block_set[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 0 sync_instr_mode = <INTER_SUBBLOCK_SYNCHRONIZATION>
    hivm.hir.sync_block_wait[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 0 sync_instr_mode = <INTER_SUBBLOCK_SYNCHRONIZATION>
  }
  return
}
