"""What a `Proof` says of global memory."""

import hivm

KERNEL = """
!gm = memref<?xf32, #hivm.address_space<gm>>
!tile = memref<64xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>
func.func @two_stores(%y: !gm, %at: f32) {
  %a = memref.alloc() : !ub
  %whole = arith.fptosi %at : f32 to i32
  %i = arith.index_cast %whole : i32 to index
  %c0 = arith.constant 0 : index
  %first = memref.subview %y[%c0] [64] [1] : !gm to !tile
  %second = memref.subview %y[%i] [64] [1] : !gm to !tile
  hivm.hir.store ins(%a : !ub) outs(%first : !tile)
  SYNC
  hivm.hir.store ins(%a : !ub) outs(%second : !tile)
  return
}
"""


def test_an_undecided_pair_is_proved_only_on_chip():
    module = hivm.parse(KERNEL.replace("SYNC", ""))
    proof = module.prove()
    assert proof.verdict == "proved"
    assert not proof.complete
    assert module.prove(strict=True, target="dav-3510").verdict == "not proved"


def test_an_ordered_pair_makes_the_proof_complete():
    module = hivm.parse(KERNEL.replace("SYNC", "hivm.hir.pipe_barrier[<PIPE_MTE3>]"))
    assert module.prove().complete
    assert module.prove(strict=True).complete
