// n times: loads two tiles, multiplies them and stores the product.
!matrix = memref<32x32xf16, #hivm.address_space<gm>>
!factor = memref<2x2x16x16xf16, #hivm.address_space<cbuf>>
!sum = memref<2x2x16x16xf32, #hivm.address_space<cc>>
!result = memref<32x32xf32, #hivm.address_space<gm>>

func.func @products(%x: !matrix, %z: !result, %n: index) {
  %true = arith.constant true
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %first = arith.constant 0 : i64
  %second = arith.constant 2048 : i64
  %a = hivm.hir.pointer_cast(%first) : !factor
  %b = hivm.hir.pointer_cast(%second) : !factor
  %c = hivm.hir.pointer_cast(%first) : !sum
  scf.for %i = %c0 to %n step %c1 {
    hivm.hir.nd2nz {dst_continuous} ins(%x : !matrix) outs(%a : !factor)
    hivm.hir.nd2nz {dst_continuous} ins(%x : !matrix) outs(%b : !factor)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
    hivm.hir.mmadL1 ins(%a, %b, %true, %c32, %c32, %c32 : !factor, !factor, i1, index, index, index)
        outs(%c : !sum)
    hivm.hir.set_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
    hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : !sum) outs(%z : !result)
    hivm.hir.set_flag[<PIPE_FIX>, <PIPE_MTE2>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_FIX>, <PIPE_MTE2>, <EVENT_ID0>]
  }
  return
}
