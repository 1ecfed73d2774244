// RUN: %exits 1 hivm-run %s --entry faulty --werror 2>&1 | FileCheck %s
// RUN: hivm-run %s --entry fixed --werror
// CHECK: error: race: S overwrites ub[16, 20) while MTE2 may still write it

// A 12-byte load writes its whole 32-byte block, in which S keeps a scalar.
!g = memref<3xf32, #hivm.address_space<gm>>
!u = memref<3xf32, #hivm.address_space<ub>>
!s = memref<1xf32, #hivm.address_space<ub>>
func.func @faulty(%x: !g) {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %kept_at = arith.constant 16 : i64
  %kept = hivm.hir.pointer_cast(%kept_at) : !s
  %i = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  hivm.hir.load ins(%x : !g) outs(%a : !u)
  memref.store %one, %kept[%i] : !s
  return
}
func.func @fixed(%x: !g) {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %kept_at = arith.constant 32 : i64
  %kept = hivm.hir.pointer_cast(%kept_at) : !s
  %i = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  hivm.hir.load ins(%x : !g) outs(%a : !u)
  memref.store %one, %kept[%i] : !s
  return
}
