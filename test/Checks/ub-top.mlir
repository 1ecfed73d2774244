// RUN: %exits 1 hivm-run %s --entry faulty --target dav-3510 --werror 2>&1 | FileCheck %s
// RUN: hivm-run %s --entry fixed --target dav-3510 --werror
// CHECK: error: out-of-bounds: hivm.hir.load writes ub[253952, 253984), but ub has 253952 bytes

// The top 8 KiB of UB are the stack of vector functions and a reserve.
!g = memref<8xf32, #hivm.address_space<gm>>
!u = memref<8xf32, #hivm.address_space<ub>>
func.func @faulty(%x: !g) {
  %a_at = arith.constant 253952 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  hivm.hir.load ins(%x : !g) outs(%a : !u)
  return
}
func.func @fixed(%x: !g) {
  %a_at = arith.constant 253920 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  hivm.hir.load ins(%x : !g) outs(%a : !u)
  return
}
