// A buffer that no file gives a size has room on both sides. One from a file has none.
// RUN: hivm-run %s --arg 'x=[5,6]' --arg at=-1 --out y=%t.npy
// RUN: %python -c "import numpy; assert list(numpy.load(r'%t.npy')) == [0, 5, 6]"
// RUN: %exits 1 hivm-run %s --arg x=@%t.npy --arg at=-1 2>&1 | FileCheck %s
// RUN: %exits 1 hivm-run %s --arg at=-16385 2>&1 | FileCheck %s --check-prefix=FAR

// CHECK: out-of-bounds: hivm.hir.load reads x[-4, 8), but x starts at 0
// FAR: out-of-bounds: hivm.hir.load reads x[-65540, -65528), but x starts at -65536
!global = memref<?xi32, #hivm.address_space<gm>>
!part = memref<3xi32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!local = memref<3xi32, #hivm.address_space<ub>>

func.func @shift(%x: !global, %y: !global, %at: index) {
  %c0 = arith.constant 0 : index
  %address = arith.constant 0 : i64
  %local = hivm.hir.pointer_cast(%address) : !local
  %from = memref.reinterpret_cast %x to offset: [%at], sizes: [3], strides: [1] : !global to !part
  %to = memref.reinterpret_cast %y to offset: [%c0], sizes: [3], strides: [1] : !global to !part
  hivm.hir.load ins(%from : !part) outs(%local : !local)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%local : !local) outs(%to : !part)
  return
}
