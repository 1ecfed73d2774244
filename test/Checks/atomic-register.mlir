// RUN: %exits 1 hivm-run %s --entry faulty --werror 2>&1 | FileCheck %s
// RUN: hivm-run %s --entry fixed --werror
// CHECK: error: bad-operand: hivm.hir.store writes f32, but atomic mode is set for f16
// CHECK: error: state-leak: atomic add is still switched on when the kernel ends, and would apply to the stores of the next kernel

// The register's type must be the data's, and a kernel has to switch atomics off again.
!g = memref<8xf32, #hivm.address_space<gm>>
!u = memref<8xf32, #hivm.address_space<ub>>
func.func @faulty(%x: !g, %z: !g) {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  hivm.hir.load ins(%x : !g) outs(%a : !u)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.set_atomic kind = <add>[type = f16]
  hivm.hir.store ins(%a : !u) outs(%z : !g)
  return
}
func.func @fixed(%x: !g, %z: !g) {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  hivm.hir.load ins(%x : !g) outs(%a : !u)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.set_atomic kind = <add>[type = f32]
  hivm.hir.store ins(%a : !u) outs(%z : !g)
  hivm.hir.set_atomic kind = <none>[type = f32]
  return
}
