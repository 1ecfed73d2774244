// y = x + x, over n tiles. With two slots, one tile loads while the last computes and stores.
!global = memref<?xf32, #hivm.address_space<gm>>
!tile = memref<256xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!slot = memref<256xf32, #hivm.address_space<ub>>

func.func @double(%n: index, %x: !global, %y: !global) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  %one = arith.constant 1 : i64
  %slotBytes = arith.constant 1024 : i64
  %inputs = arith.constant 4096 : i64

  // Every slot starts free.
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]
  hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID1>]
  scf.for %i = %c0 to %n step %c1 {
    %count = arith.index_cast %i : index to i64
    %slot = arith.andi %count, %one : i64
    %outAddress = arith.muli %slot, %slotBytes : i64
    %inAddress = arith.addi %inputs, %outAddress : i64
    %in = hivm.hir.pointer_cast(%inAddress) : !slot
    %out = hivm.hir.pointer_cast(%outAddress) : !slot
    %start = arith.muli %i, %c256 : index
    %from = memref.subview %x[%start] [256] [1] : !global to !tile
    %to = memref.subview %y[%start] [256] [1] : !global to !tile

    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, %slot]
    hivm.hir.load ins(%from : !tile) outs(%in : !slot)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, %slot]

    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, %slot]
    hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, %slot]
    hivm.hir.vadd ins(%in, %in : !slot, !slot) outs(%out : !slot)
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, %slot]
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, %slot]

    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, %slot]
    hivm.hir.store ins(%out : !slot) outs(%to : !tile)
    hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, %slot]
  }
  // A flag that is left set would corrupt the next kernel.
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]
  hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID1>]
  return
}
