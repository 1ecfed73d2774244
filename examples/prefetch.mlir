// z = exp(x + y), over n tiles in three slots, with loads two steps ahead. Its barriers are right but
// let nothing overlap: try --hivm-strip-sync --hivm-insert-sync.
!global = memref<?xf32, #hivm.address_space<gm>>
!tile = memref<4096xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!slots = memref<3x4096xf32, #hivm.address_space<ub>>
!slot = memref<4096xf32, strided<[1], offset: ?>, #hivm.address_space<ub>>

func.func @prefetch(%n: index, %x: !global, %y: !global, %z: !global) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %size = arith.constant 4096 : index
  %first = arith.constant 0 : i64
  %second = arith.constant 49152 : i64
  %third = arith.constant 98304 : i64
  %xs = hivm.hir.pointer_cast(%first) : !slots
  %ys = hivm.hir.pointer_cast(%second) : !slots
  %zs = hivm.hir.pointer_cast(%third) : !slots

  %steps = arith.addi %n, %c2 : index
  scf.for %i = %c0 to %steps step %c1 {
    %loads = arith.cmpi slt, %i, %n : index
    scf.if %loads {
      %slot = arith.remsi %i, %c3 : index
      %start = arith.muli %i, %size : index
      %fromX = memref.subview %x[%start] [4096] [1] : !global to !tile
      %fromY = memref.subview %y[%start] [4096] [1] : !global to !tile
      %a = memref.subview %xs[%slot, 0] [1, 4096] [1, 1] : !slots to !slot
      %b = memref.subview %ys[%slot, 0] [1, 4096] [1, 1] : !slots to !slot
      hivm.hir.load ins(%fromX : !tile) outs(%a : !slot)
      hivm.hir.load ins(%fromY : !tile) outs(%b : !slot)
      hivm.hir.pipe_barrier[<PIPE_ALL>]
    }
    %computes = arith.cmpi sge, %i, %c2 : index
    scf.if %computes {
      %k = arith.subi %i, %c2 : index
      %slot = arith.remsi %k, %c3 : index
      %start = arith.muli %k, %size : index
      %to = memref.subview %z[%start] [4096] [1] : !global to !tile
      %a = memref.subview %xs[%slot, 0] [1, 4096] [1, 1] : !slots to !slot
      %b = memref.subview %ys[%slot, 0] [1, 4096] [1, 1] : !slots to !slot
      %c = memref.subview %zs[%slot, 0] [1, 4096] [1, 1] : !slots to !slot
      hivm.hir.vadd ins(%a, %b : !slot, !slot) outs(%c : !slot)
      hivm.hir.pipe_barrier[<PIPE_ALL>]
      hivm.hir.vexp ins(%c : !slot) outs(%c : !slot)
      hivm.hir.pipe_barrier[<PIPE_ALL>]
      hivm.hir.store ins(%c : !slot) outs(%to : !tile)
      hivm.hir.pipe_barrier[<PIPE_ALL>]
    }
  }
  return
}
