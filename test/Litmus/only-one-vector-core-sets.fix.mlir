// RUN: hivm-run %s --arg 0=0 --werror
// RUN: hivm-opt %s --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROOF
// RUN: hivm-opt %s --hivm-strip-sync --hivm-insert-sync | hivm-run - --arg 0=0 --werror
// PROOF: remark: proved

// The corrected twin of only-one-vector-core-sets.bug.mlir.
func.func @only_one_vector_core_sets_mix_aic(%n: index, %W: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIC>, hivm.part_of_mix} {
  %c0 = arith.constant 0 : index
  %c4096_i64 = arith.constant 4096 : i64
  %a = hivm.hir.pointer_cast(%c4096_i64) : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>
  hivm.hir.sync_block_wait[<CUBE>, <PIPE_MTE3>, <PIPE_MTE2>] flag = 0
  %0 = memref.subview %W[%c0, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
  hivm.hir.nd2nz {dst_continuous} ins(%0 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) outs(%a : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>)
  return
}
func.func @only_one_vector_core_sets_mix_aiv(%n: index, %W: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>, hivm.part_of_mix} {
  %one = arith.constant 1.0 : f32
  %c4096_i64 = arith.constant 4096 : i64
  %c0 = arith.constant 0 : index
  %u = hivm.hir.pointer_cast(%c4096_i64) : memref<16x16xf32, #hivm.address_space<ub>>
  %sub_i64 = hivm.hir.get_sub_block_idx -> i64
  %sub = arith.index_cast %sub_i64 : i64 to index
  hivm.hir.vbrc ins(%one : f32) outs(%u : memref<16x16xf32, #hivm.address_space<ub>>)
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  %0 = arith.cmpi eq, %sub, %c0 : index
  scf.if %0 {
    %1 = memref.subview %W[%c0, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.store ins(%u : memref<16x16xf32, #hivm.address_space<ub>>) outs(%1 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>)
  }
  hivm.hir.sync_block_set[<VECTOR>, <PIPE_MTE3>, <PIPE_MTE2>] flag = 0
  return
}
