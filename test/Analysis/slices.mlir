// A run without data still computes what a branch depends on, however the bytes were reached.

// RUN: %exits 1 hivm-run %s --no-data --arg 'x=[1]' 2>&1 | FileCheck %s
// RUN: hivm-run %s --no-data --arg 'x=[0]'
// CHECK: error: deadlock

!gm = memref<8xi32, #hivm.address_space<gm>>
!ub = memref<8xi32, #hivm.address_space<ub>>
!beyond = memref<8xi32, strided<[1], offset: 8>, #hivm.address_space<ub>>

func.func @past_its_buffer(%x: !gm) {
  %start = arith.constant 0 : i64
  %next = arith.constant 32 : i64
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %first = hivm.hir.pointer_cast(%start) : !ub
  %second = hivm.hir.pointer_cast(%next) : !ub
  %alias = memref.reinterpret_cast %first to offset: [8], sizes: [8], strides: [1] : !ub to !beyond
  hivm.hir.vbrc ins(%zero : i32) outs(%second : !ub)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.load ins(%x : !gm) outs(%alias : !beyond)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  %value = memref.load %second[%c0] : !ub
  %isSet = arith.cmpi ne, %value, %zero : i32
  scf.if %isSet {
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  }
  return
}
