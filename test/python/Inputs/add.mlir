// y = x + y, in `tiles` tiles of 64 elements through one buffer.
!gm = memref<?xf32, #hivm.address_space<gm>>
!tile = memref<64xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>

func.func @add(%x: !gm, %y: !gm, %tiles: index)
    attributes {hacc.entry, hivm.func_core_type = #hivm.func_core_type<AIV>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %first = arith.constant 0 : i64
  %second = arith.constant 256 : i64
  %a = hivm.hir.pointer_cast(%first) : !ub
  %b = hivm.hir.pointer_cast(%second) : !ub
  scf.for %i = %c0 to %tiles step %c1 {
    %at = arith.muli %i, %c64 : index
    %xs = memref.subview %x[%at] [64] [1] : !gm to !tile
    %ys = memref.subview %y[%at] [64] [1] : !gm to !tile
    hivm.hir.load ins(%xs : !tile) outs(%a : !ub)
    hivm.hir.load ins(%ys : !tile) outs(%b : !ub)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.vadd ins(%a, %b : !ub, !ub) outs(%b : !ub)
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.store ins(%b : !ub) outs(%ys : !tile)
    hivm.hir.pipe_barrier[<PIPE_ALL>]
  }
  return
}
