// RUN: %exits 1 hivm-run %s --arg 0=0 --werror 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: not hivm-opt %s --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROOF
// RUN: hivm-opt %s --hivm-insert-sync | hivm-run - --arg 0=0 --werror
// RACE: error: race:
// PROOF: error: race:

// The cube announces its result on MTE1, which does not wait for the fixpipe.
func.func @result_announced_on_wrong_pipe_mix_aic(%n: index, %A: memref<1024x16xf32, #hivm.address_space<gm>>, %W: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIC>, hivm.part_of_mix} {
  %c0 = arith.constant 0 : index
  %c4096_i64 = arith.constant 4096 : i64
  %true = arith.constant true
  %c16 = arith.constant 16 : index
  %c8192_i64 = arith.constant 8192 : i64
  %a = hivm.hir.pointer_cast(%c4096_i64) : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>
  %c = hivm.hir.pointer_cast(%c8192_i64) : memref<1x1x16x16xf32, #hivm.address_space<cc>>
  %0 = memref.subview %A[%c0, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
  hivm.hir.nd2nz {dst_continuous} ins(%0 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) outs(%a : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>)
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.mmadL1 ins(%a, %a, %true, %c16, %c16, %c16 : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>, memref<1x1x16x16xf32, #hivm.address_space<cbuf>>, i1, index, index, index) outs(%c : memref<1x1x16x16xf32, #hivm.address_space<cc>>)
  hivm.hir.set_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
  %1 = memref.subview %W[%c0, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
  hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : memref<1x1x16x16xf32, #hivm.address_space<cc>>) outs(%1 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>)
  hivm.hir.sync_block_set[<CUBE>, <PIPE_MTE1>, <PIPE_MTE2>] flag = 0
  return
}
func.func @result_announced_on_wrong_pipe_mix_aiv(%n: index, %A: memref<1024x16xf32, #hivm.address_space<gm>>, %W: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>, hivm.part_of_mix} {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c8 = arith.constant 8 : index
  %c4096_i64 = arith.constant 4096 : i64
  %sub_i64 = hivm.hir.get_sub_block_idx -> i64
  %sub = arith.index_cast %sub_i64 : i64 to index
  %u = hivm.hir.pointer_cast(%c4096_i64) : memref<8x16xf32, #hivm.address_space<ub>>
  hivm.hir.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_MTE2>] flag = 0
  %0 = arith.muli %c0, %c16 : index
  %1 = arith.muli %sub, %c8 : index
  %2 = arith.addi %0, %1 : index
  %3 = memref.subview %W[%2, 0] [8, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<8x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
  hivm.hir.load ins(%3 : memref<8x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) outs(%u : memref<8x16xf32, #hivm.address_space<ub>>)
  return
}
