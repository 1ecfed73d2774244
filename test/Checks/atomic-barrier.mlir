// RUN: hivm-run %s --werror
// RUN: sed 's/ atomic = <add>$//' %s | %exits 1 hivm-run - 2>&1 | FileCheck %s
// CHECK: error: race: MTE3 overwrites z[0, 32)

// The library puts pipe_barrier[MTE3] before and after an atomic store.
!g8 = memref<8xf32, #hivm.address_space<gm>>
!u8 = memref<8xf32, #hivm.address_space<ub>>
func.func @k(%x: !g8, %z: !g8) {
  %c0 = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%c0) : !u8
  hivm.hir.load ins(%x : !g8) outs(%a : !u8)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%a : !u8) outs(%z : !g8)
  hivm.hir.store ins(%a : !u8) outs(%z : !g8) atomic = <add>
  return
}
