// The slot of a multi-address cast, in a nest whose inner loop runs i + 1 times. Each iteration
// records the slot's address. dav-2201 linearises the indices; dav-3510 counts the iterations.
// RUN: hivm-run %s --target dav-2201 --out out=%t.2201.npy
// RUN: hivm-run %s --target dav-3510 --out out=%t.3510.npy
// RUN: %python -c "import numpy as np; print(*np.load('%t.2201.npy')); print(*np.load('%t.3510.npy'))" \
// RUN:   | FileCheck %s --match-full-lines
// CHECK: 32 32 64 32 64 32
// CHECK-NEXT: 32 64 32 64 32 64

!out = memref<6xi64, #hivm.address_space<gm>>
!slot = memref<8xf32, #hivm.address_space<ub>>

func.func @slots(%out: !out) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %first = arith.constant 32 : i64
  %second = arith.constant 64 : i64
  scf.for %i = %c0 to %c3 step %c1 {
    %count = arith.addi %i, %c1 : index
    scf.for %j = %c0 to %count step %c1 {
      %slot = hivm.hir.pointer_cast(%first, %second) : !slot
      %pointer = memref.extract_aligned_pointer_as_index %slot : !slot -> index
      %address = arith.index_cast %pointer : index to i64
      %triangle = arith.muli %i, %count : index
      %at = affine.apply affine_map<(t, j) -> (t floordiv 2 + j)>(%triangle, %j)
      memref.store %address, %out[%at] : !out
    }
  }
  return
}
