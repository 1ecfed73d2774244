// RUN: %exits 1 hivm-run %s --entry faulty --werror 2>&1 | FileCheck %s
// RUN: hivm-run %s --entry fixed --werror
// CHECK: error: misaligned: hivm.hir.varange needs its dst to start at a multiple of 32 bytes of ub, but it starts 4 bytes past one

// Past its first block, which scalar code writes, varange needs an address that is a multiple of 32.
!g = memref<16xi32, #hivm.address_space<gm>>
!u = memref<16xi32, #hivm.address_space<ub>>
func.func @faulty(%z: !g) {
  %a_at = arith.constant 4 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  hivm.hir.varange offset[%0] strides[%1] outs(%a : !u)
  return
}
func.func @fixed(%z: !g) {
  %a_at = arith.constant 32 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  hivm.hir.varange offset[%0] strides[%1] outs(%a : !u)
  return
}
