// RUN: %exits 1 hivm-run %s --arg 'x=[1]' --no-data 2>&1 | FileCheck %s
// RUN: hivm-run %s --arg 'x=[0]' --no-data --werror
// CHECK: error: deadlock:

#gm = #hivm.address_space<gm>
#ub = #hivm.address_space<ub>
!word = memref<8xi32, strided<[1], offset: 8>, #ub>
func.func @count(%x: memref<8xi32, #gm>) {
  %0 = arith.constant 0 : i64
  %1 = arith.constant 32 : i64
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %first = hivm.hir.pointer_cast(%0) : memref<8xi32, #ub>
  %second = hivm.hir.pointer_cast(%1) : memref<8xi32, #ub>
  // The same bytes as %second, reached from %first.
  %next = memref.reinterpret_cast %first to offset: [8], sizes: [8], strides: [1] : memref<8xi32, #ub> to !word
  hivm.hir.vbrc ins(%zero : i32) outs(%second : memref<8xi32, #ub>)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.load ins(%x : memref<8xi32, #gm>) outs(%next : !word)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  %v = memref.load %second[%c0] : memref<8xi32, #ub>
  %any = arith.cmpi ne, %v, %zero : i32
  scf.if %any {
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  }
  return
}
