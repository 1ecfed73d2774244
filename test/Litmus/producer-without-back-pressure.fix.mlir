// RUN: hivm-run %s --arg 0=2 --werror
// RUN: hivm-run %s --arg 0=3 --werror
// RUN: not hivm-opt %s --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROOF
// RUN: hivm-opt %s --hivm-strip-sync --hivm-insert-sync | hivm-run - --arg 0=3 --werror
// PROOF: error: deadlock:

// The corrected twin of producer-without-back-pressure.bug.mlir.
// It is right for the launches above, but it hangs for n = 1.
func.func @producer_without_back_pressure_mix_aic(%n: index, %A: memref<1024x16xf32, #hivm.address_space<gm>>, %W: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIC>, hivm.part_of_mix} {
  %c0 = arith.constant 0 : index
  %c4096_i64 = arith.constant 4096 : i64
  %true = arith.constant true
  %c16 = arith.constant 16 : index
  %c8192_i64 = arith.constant 8192 : i64
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %a = hivm.hir.pointer_cast(%c4096_i64) : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>
  %c = hivm.hir.pointer_cast(%c8192_i64) : memref<1x1x16x16xf32, #hivm.address_space<cc>>
  %0 = memref.subview %A[%c0, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
  hivm.hir.nd2nz {dst_continuous} ins(%0 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) outs(%a : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>)
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.mmadL1 ins(%a, %a, %true, %c16, %c16, %c16 : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>, memref<1x1x16x16xf32, #hivm.address_space<cbuf>>, i1, index, index, index) outs(%c : memref<1x1x16x16xf32, #hivm.address_space<cc>>)
  hivm.hir.set_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
  scf.for %i = %c0 to %n step %c1 {
    %1 = arith.cmpi sge, %i, %c2 : index
    scf.if %1 {
      %2 = arith.remsi %i, %c2 : index
      %3 = arith.addi %c2, %2 : index
      %4 = arith.index_cast %3 : index to i64
      hivm.hir.sync_block_wait[<CUBE>, <PIPE_MTE2>, <PIPE_FIX>] flag = %4
    }
    hivm.hir.pipe_barrier[<PIPE_FIX>]
    %5 = arith.remsi %i, %c2 : index
    %6 = arith.muli %5, %c16 : index
    %7 = memref.subview %W[%6, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : memref<1x1x16x16xf32, #hivm.address_space<cc>>) outs(%7 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>)
    %8 = arith.remsi %i, %c2 : index
    %9 = arith.index_cast %8 : index to i64
    hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_MTE2>] flag = %9
  }
  hivm.hir.sync_block_wait[<CUBE>, <PIPE_MTE2>, <PIPE_FIX>] flag = 2
  hivm.hir.sync_block_wait[<CUBE>, <PIPE_MTE2>, <PIPE_FIX>] flag = 3
  return
}
func.func @producer_without_back_pressure_mix_aiv(%n: index, %A: memref<1024x16xf32, #hivm.address_space<gm>>, %W: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>, hivm.part_of_mix} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c16 = arith.constant 16 : index
  %c8 = arith.constant 8 : index
  %c4096_i64 = arith.constant 4096 : i64
  %sub_i64 = hivm.hir.get_sub_block_idx -> i64
  %sub = arith.index_cast %sub_i64 : i64 to index
  %u = hivm.hir.pointer_cast(%c4096_i64) : memref<8x16xf32, #hivm.address_space<ub>>
  scf.for %i = %c0 to %n step %c1 {
    %0 = arith.remsi %i, %c2 : index
    %1 = arith.index_cast %0 : index to i64
    hivm.hir.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_MTE2>] flag = %1
    hivm.hir.pipe_barrier[<PIPE_MTE2>]
    %2 = arith.remsi %i, %c2 : index
    %3 = arith.muli %2, %c16 : index
    %4 = arith.muli %sub, %c8 : index
    %5 = arith.addi %3, %4 : index
    %6 = memref.subview %W[%5, 0] [8, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<8x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%6 : memref<8x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) outs(%u : memref<8x16xf32, #hivm.address_space<ub>>)
    %7 = arith.remsi %i, %c2 : index
    %8 = arith.addi %c2, %7 : index
    %9 = arith.index_cast %8 : index to i64
    hivm.hir.sync_block_set[<VECTOR>, <PIPE_MTE2>, <PIPE_FIX>] flag = %9
  }
  return
}
