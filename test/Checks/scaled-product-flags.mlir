// RUN: hivm-run %s --target dav-3510 --werror
// RUN: sed 's/%no, %no, %0, %no :/%0, %no, %no, %no :/' %s | %exits 1 hivm-run - --target dav-3510 2>&1 | FileCheck %s
// CHECK: error: race: MTE2 overwrites parts of cbuf[4096,

// A right kernel: slot 6 says that b has been read, and only then is b loaded again.
#gm = #hivm.address_space<gm>
#ub = #hivm.address_space<ub>
#l1 = #hivm.address_space<cbuf>
#cc = #hivm.address_space<cc>
!f = memref<2x1x16x32xf8E5M2, #l1>
!g = memref<1x4x16x32xf8E5M2, #l1>
!s = memref<1x1x16x2xi8, #l1>
!c = memref<1x1x16x16xf32, #cc>
func.func @mx(%A: memref<16x64xf8E5M2, #gm>, %B: memref<64x16xf8E5M2, #gm>, %SA: memref<16x2xi8, #gm>,
              %SB: memref<16x2xi8, #gm>, %C: memref<16x16xf32, #gm>) {
  %true = arith.constant true
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %no = arith.constant -1 : i64
  %0 = arith.constant 0 : i64
  %e1 = arith.constant 1 : i64
  %1 = arith.constant 4096 : i64
  %2 = arith.constant 8192 : i64
  %3 = arith.constant 12288 : i64
  %a = hivm.hir.pointer_cast(%0) : !f
  %b = hivm.hir.pointer_cast(%1) : !g
  %sa = hivm.hir.pointer_cast(%2) : !s
  %sb = hivm.hir.pointer_cast(%3) : !s
  %c = hivm.hir.pointer_cast(%0) : !c
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
  hivm.hir.nd2nz {dst_continuous} ins(%A : memref<16x64xf8E5M2, #gm>) outs(%a : !f)
  hivm.hir.nd2nz {dst_continuous} ins(%B : memref<64x16xf8E5M2, #gm>) outs(%b : !g)
  hivm.hir.load_scale ins(%SA : memref<16x2xi8, #gm>) outs(%sa : !s)
  hivm.hir.load_scale ins(%SB : memref<16x2xi8, #gm>) outs(%sb : !s)
  hivm.hir.pipe_barrier[<PIPE_ALL>]

  hivm.hir.mmadmxL1 {lhsFormat = 1 : i32, rhsFormat = 1 : i32} ins(%a, %b, %sa, %sb, %true, %c16, %c64, %c16 : !f, !g, !s, !s, i1, index, index, index) outs(%c : !c) sync_related_args(%no, %no, %no, %no, %no, %no, %0, %no : i64, i64, i64, i64, i64, i64, i64, i64)
  hivm.hir.wait_flag[<PIPE_MTE1>, <PIPE_MTE2>, <EVENT_ID0>]
  hivm.hir.nd2nz {dst_continuous} ins(%B : memref<64x16xf8E5M2, #gm>) outs(%b : !g)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : !c) outs(%C : memref<16x16xf32, #gm>)
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
  return
}
