// RUN: %exits 1 hivm-run %s --entry faulty --target dav-3510 --werror 2>&1 | FileCheck %s
// RUN: hivm-run %s --entry fixed --target dav-3510 --werror
// CHECK: warning: uninitialized-read: hivm.hir.fixpipe stores data that nothing initialised within z[0, 2048)

// On dav-3510 M packs C by real_m rounded up to 16, while fixpipe takes the memref's strides.
!g = memref<32x32xf16, #hivm.address_space<gm>>
!o = memref<16x32xf32, #hivm.address_space<gm>>
!l1 = memref<2x2x16x16xf16, #hivm.address_space<cbuf>>
!c = memref<2x2x16x16xf32, #hivm.address_space<cc>>
func.func @faulty(%x: !g, %z: !o) attributes {hivm.func_core_type = #hivm.func_core_type<AIC>} {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !l1
  %c_at = arith.constant 0 : i64
  %c = hivm.hir.pointer_cast(%c_at) : !c
  %32 = arith.constant 32 : index
  %true = arith.constant true
  hivm.hir.nd2nz {dst_continuous} ins(%x : !g) outs(%a : !l1)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  %m = arith.constant 16 : index
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
  hivm.hir.mmadL1 ins(%a, %a, %true, %m, %32, %32 : !l1, !l1, i1, index, index, index) outs(%c : !c)
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : !c) outs(%z : !o)
  return
}
func.func @fixed(%x: !g, %z: !o) attributes {hivm.func_core_type = #hivm.func_core_type<AIC>} {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !l1
  %c_at = arith.constant 0 : i64
  %c = hivm.hir.pointer_cast(%c_at) : !c
  %32 = arith.constant 32 : index
  %true = arith.constant true
  hivm.hir.nd2nz {dst_continuous} ins(%x : !g) outs(%a : !l1)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  %m = arith.constant 32 : index
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
  hivm.hir.mmadL1 ins(%a, %a, %true, %m, %32, %32 : !l1, !l1, i1, index, index, index) outs(%c : !c)
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : !c) outs(%z : !o)
  return
}
