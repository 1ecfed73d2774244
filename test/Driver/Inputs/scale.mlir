// y[0:n] = factor * x[0:n]
!global = memref<?xf32, #hivm.address_space<gm>>
!part = memref<?xf32, strided<[1]>, #hivm.address_space<gm>>
!local = memref<?xf32, #hivm.address_space<ub>>

func.func @scale(%n: i32, %factor: f32, %x: !global, %y: !global) {
  %c0 = arith.constant 0 : i64
  %size = arith.index_cast %n : i32 to index
  %from = memref.subview %x[0] [%size] [1] : !global to !part
  %to = memref.subview %y[0] [%size] [1] : !global to !part
  %tile = hivm.hir.pointer_cast(%c0) [%size] : !local
  hivm.hir.load ins(%from : !part) outs(%tile : !local)
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.vmul ins(%tile, %factor : !local, f32) outs(%tile : !local)
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.store ins(%tile : !local) outs(%to : !part)
  return
}
