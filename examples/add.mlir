// One vector core adds two arrays. Both flags use event 0: each pair of pipes has its own 8 ids.
!global = memref<64xf32, #hivm.address_space<gm>>
!local = memref<64xf32, #hivm.address_space<ub>>

func.func @add(%x: !global, %y: !global, %z: !global) {
  %c0 = arith.constant 0 : i64
  %c256 = arith.constant 256 : i64
  %c512 = arith.constant 512 : i64
  %a = hivm.hir.pointer_cast(%c0) : !local
  %b = hivm.hir.pointer_cast(%c256) : !local
  %sum = hivm.hir.pointer_cast(%c512) : !local

  hivm.hir.load ins(%x : !global) outs(%a : !local)
  hivm.hir.load ins(%y : !global) outs(%b : !local)
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.vadd ins(%a, %b : !local, !local) outs(%sum : !local)
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.store ins(%sum : !local) outs(%z : !global)
  return
}
