// Each kind of view reaches the element that NumPy's would. The input holds its own indices.
// RUN: %python -c "import numpy as np; np.save('%t.in.npy', np.arange(24, dtype='i4').reshape(4, 6))"
// RUN: hivm-run %s --arg x=@%t.in.npy --arg one=1 --out out=%t.npy
// RUN: %python -c "import numpy as np; print(*np.load('%t.npy'))" | FileCheck %s --match-full-lines
// CHECK: 11 9 10 7 9 18 6 30

#gm = #hivm.address_space<gm>
!matrix = memref<?x6xi32, #gm>
!row = memref<6xi32, strided<[1], offset: ?>, #gm>
!out = memref<8xi32, #gm>

memref.global "private" constant @table : memref<3xi32, #gm> = dense<[10, 30, 50]>

func.func @views(%x: !matrix, %one: index, %out: !out) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c6 = arith.constant 6 : index
  %c7 = arith.constant 7 : index

  // x[1, 1::2][2]
  %odd = memref.subview %x[%one, 1] [1, 3] [1, 2]
      : !matrix to memref<3xi32, strided<[2], offset: ?>, #gm>
  %0 = memref.load %odd[%c2] : memref<3xi32, strided<[2], offset: ?>, #gm>
  memref.store %0, %out[%c0] : !out

  // x[1].reshape(2, 3)[1, 0]
  %row = memref.subview %x[%one, 0] [1, 6] [1, 1] : !matrix to !row
  %folded = memref.expand_shape %row [[0, 1]] output_shape [2, 3]
      : !row into memref<2x3xi32, strided<[3, 1], offset: ?>, #gm>
  %1 = memref.load %folded[%one, %c0] : memref<2x3xi32, strided<[3, 1], offset: ?>, #gm>
  memref.store %1, %out[%one] : !out

  // x[:, 4:5].ravel()[1]
  %column = memref.subview %x[0, 4] [4, 1] [1, 1]
      : !matrix to memref<4x1xi32, strided<[6, 1], offset: 4>, #gm>
  %flat = memref.collapse_shape %column [[0, 1]]
      : memref<4x1xi32, strided<[6, 1], offset: 4>, #gm> into memref<4xi32, strided<[6], offset: 4>, #gm>
  %2 = memref.load %flat[%one] : memref<4xi32, strided<[6], offset: 4>, #gm>
  memref.store %2, %out[%c2] : !out

  // A reinterpretation starts again from the buffer, not from the view.
  %again = memref.reinterpret_cast %row to offset: [2], sizes: [2], strides: [5]
      : !row to memref<2xi32, strided<[5], offset: 2>, #gm>
  %3 = memref.load %again[%one] : memref<2xi32, strided<[5], offset: 2>, #gm>
  memref.store %3, %out[%c3] : !out

  // The buffer's address, 8 bytes on, as a new buffer.
  %pointer = memref.extract_aligned_pointer_as_index %x : !matrix -> index
  %moved = affine.apply affine_map<(p) -> (p + 8)>(%pointer)
  %address = arith.index_cast %moved : index to i64
  %later = hivm.hir.pointer_cast(%address) : !out
  %4 = memref.load %later[%c7] : !out
  memref.store %4, %out[%c4] : !out

  // A view that a loop carries.
  %last = scf.for %i = %c0 to %c4 step %one iter_args(%previous = %row) -> !row {
    %next = memref.subview %x[%i, 0] [1, 6] [1, 1] : !matrix to !row
    scf.yield %next : !row
  }
  %5 = memref.load %last[%c0] : !row
  memref.store %5, %out[%c5] : !out

  %rows = memref.dim %x, %c0 : !matrix
  %isShort = arith.cmpi slt, %rows, %c5 : index
  %picked = arith.select %isShort, %row, %last : !row
  %6 = memref.load %picked[%c0] : !row
  memref.store %6, %out[%c6] : !out

  %table = memref.get_global @table : memref<3xi32, #gm>
  %7 = memref.load %table[%one] : memref<3xi32, #gm>
  memref.store %7, %out[%c7] : !out
  return
}
