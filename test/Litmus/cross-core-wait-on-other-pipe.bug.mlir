// RUN: hivm-run %s --target dav-2201 --arg 0=0 --werror
// RUN: %exits 1 hivm-run %s --target dav-3510 --arg 0=0 --werror 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: not hivm-opt %s --hivm-prove-sync=target=dav-3510 2>&1 | FileCheck %s --check-prefix=PROOF
// RUN: hivm-opt %s --hivm-insert-sync=target=dav-3510 | hivm-run - --target dav-3510 --arg 0=0 --werror
// RACE: error: race:
// PROOF: error: race:

// A cross-core wait stops the whole core on dav-2201, but only the named pipe on dav-3510.
func.func @cross_core_wait_on_other_pipe_mix_aic(%n: index, %W: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIC>, hivm.part_of_mix} {
  %c0 = arith.constant 0 : index
  %c4096_i64 = arith.constant 4096 : i64
  %a = hivm.hir.pointer_cast(%c4096_i64) : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>
  hivm.hir.sync_block_wait[<CUBE>, <PIPE_MTE3>, <PIPE_FIX>] flag = 0
  %0 = memref.subview %W[%c0, 0] [16, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
  hivm.hir.nd2nz {dst_continuous} ins(%0 : memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>) outs(%a : memref<1x1x16x16xf32, #hivm.address_space<cbuf>>)
  return
}
func.func @cross_core_wait_on_other_pipe_mix_aiv(%n: index, %W: memref<1024x16xf32, #hivm.address_space<gm>>) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>, hivm.part_of_mix} {
  %one = arith.constant 1.0 : f32
  %c4096_i64 = arith.constant 4096 : i64
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c8 = arith.constant 8 : index
  %u = hivm.hir.pointer_cast(%c4096_i64) : memref<8x16xf32, #hivm.address_space<ub>>
  %sub_i64 = hivm.hir.get_sub_block_idx -> i64
  %sub = arith.index_cast %sub_i64 : i64 to index
  hivm.hir.vbrc ins(%one : f32) outs(%u : memref<8x16xf32, #hivm.address_space<ub>>)
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  %0 = arith.muli %c0, %c16 : index
  %1 = arith.muli %sub, %c8 : index
  %2 = arith.addi %0, %1 : index
  %3 = memref.subview %W[%2, 0] [8, 16] [1, 1] : memref<1024x16xf32, #hivm.address_space<gm>> to memref<8x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
  hivm.hir.store ins(%u : memref<8x16xf32, #hivm.address_space<ub>>) outs(%3 : memref<8x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>)
  hivm.hir.sync_block_set[<VECTOR>, <PIPE_MTE3>, <PIPE_MTE2>] flag = 0
  return
}
