// RUN: %exits 1 hivm-run %s --entry faulty --block-dim 2 --werror 2>&1 | FileCheck %s
// RUN: hivm-run %s --entry fixed --block-dim 2 --werror
// CHECK: error: race: MTE3 atomically updates z[0, 32) while MTE3 of AIV 0.0 may still write it

// An atomic add and an atomic max do not commute.
!g = memref<8xf32, #hivm.address_space<gm>>
!u = memref<8xf32, #hivm.address_space<ub>>
func.func @faulty(%x: !g, %z: !g) {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %block = hivm.hir.get_block_idx -> i64
  %first = arith.cmpi eq, %block, %a_at : i64
  hivm.hir.load ins(%x : !g) outs(%a : !u)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  scf.if %first {
    hivm.hir.store ins(%a : !u) outs(%z : !g) atomic = <add>
  } else {
    hivm.hir.store ins(%a : !u) outs(%z : !g) atomic = <max>
  }
  return
}
func.func @fixed(%x: !g, %z: !g) {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %block = hivm.hir.get_block_idx -> i64
  %first = arith.cmpi eq, %block, %a_at : i64
  hivm.hir.load ins(%x : !g) outs(%a : !u)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  scf.if %first {
    hivm.hir.store ins(%a : !u) outs(%z : !g) atomic = <add>
  } else {
    hivm.hir.store ins(%a : !u) outs(%z : !g) atomic = <add>
  }
  return
}
