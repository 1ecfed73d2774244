// RUN: %exits 1 hivm-run %s --entry faulty --werror 2>&1 | FileCheck %s
// RUN: hivm-run %s --entry fixed --werror
// CHECK: error: overlap: hivm.hir.vadd writes ub[256, 1280) over its source, ub[0, 1024), before it has read all of that

// An elementwise op's output may be its input exactly, or apart from it; here it starts 256 bytes in.
!g = memref<256xf32, #hivm.address_space<gm>>
!u = memref<256xf32, #hivm.address_space<ub>>
func.func @faulty(%x: !g, %z: !g) {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %b_at = arith.constant 256 : i64
  %b = hivm.hir.pointer_cast(%b_at) : !u
  hivm.hir.load ins(%x : !g) outs(%a : !u)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.vadd ins(%a, %a : !u, !u) outs(%b : !u)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%b : !u) outs(%z : !g)
  return
}
func.func @fixed(%x: !g, %z: !g) {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %b_at = arith.constant 0 : i64
  %b = hivm.hir.pointer_cast(%b_at) : !u
  hivm.hir.load ins(%x : !g) outs(%a : !u)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.vadd ins(%a, %a : !u, !u) outs(%b : !u)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%b : !u) outs(%z : !g)
  return
}
