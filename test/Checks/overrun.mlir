// RUN: hivm-run %s --arg n=24 --werror
// RUN: hivm-run %s --arg n=24 --overruns 2>&1 | FileCheck %s
// CHECK: warning: overrun: hivm.hir.vbrc writes ub[64, 160), but its buffer is ub[64, 116)

// The rest of the buffer's last block does not count.
// RUN: hivm-run %s --arg n=16 --overruns --werror

#ub = #hivm.address_space<ub>
func.func @fill(%n: index) {
  %at = arith.constant 64 : i64
  %one = arith.constant 1.0 : f32
  %buffer = hivm.hir.pointer_cast(%at) : memref<13xf32, #ub>
  %part = memref.subview %buffer[0] [%n] [1] : memref<13xf32, #ub> to memref<?xf32, strided<[1]>, #ub>
  hivm.hir.vbrc ins(%one : f32) outs(%part : memref<?xf32, strided<[1]>, #ub>)
  return
}
