// Each op with its result at the byte `at`, and its source at 0.
// DEFINE: %{faulty} = %exits 1 hivm-run %s 2>&1 --entry
// RUN: %{faulty} gather --arg at=0 | FileCheck %s
// RUN: %{faulty} broadcast --arg at=0 | FileCheck %s
// RUN: %{faulty} reduce --arg at=256 | FileCheck %s
// RUN: %{faulty} concat --arg at=256 | FileCheck %s
// RUN: %{faulty} widen_bits --arg at=0 | FileCheck %s
// RUN: %{faulty} scalar_loop --arg at=12 | FileCheck %s
// CHECK: error: overlap:

// DEFINE: %{right} = hivm-run %s --werror --entry
// RUN: %{right} gather --arg at=8192
// RUN: %{right} broadcast --arg at=8192
// RUN: %{right} reduce --arg at=8192
// RUN: %{right} widen_bits --arg at=8192
// Both parts already lie where they go.
// RUN: %{right} concat --arg at=0
// A loop may run behind its source.
// RUN: %{right} scalar_loop --arg at=4

#ub = #hivm.address_space<ub>
!row = memref<128xf32, #ub>
!half = memref<64xf32, #ub>

func.func @gather(%at: i64) {
  %0 = arith.constant 0 : i64
  %far = arith.constant 4096 : i64
  %zero = arith.constant 0 : i32
  %from = hivm.hir.pointer_cast(%0) : !row
  %indices = hivm.hir.pointer_cast(%far) : memref<128xi32, #ub>
  %to = hivm.hir.pointer_cast(%at) : !row
  hivm.hir.vbrc ins(%zero : i32) outs(%indices : memref<128xi32, #ub>)
  hivm.hir.pipe_barrier[<PIPE_V>]
  hivm.hir.vgather ins(%from : !row) indices(%indices : memref<128xi32, #ub>) outs(%to : !row)
  return
}

func.func @broadcast(%at: i64) {
  %0 = arith.constant 0 : i64
  %from = hivm.hir.pointer_cast(%0) : memref<16x1xf32, #ub>
  %to = hivm.hir.pointer_cast(%at) : memref<16x16xf32, #ub>
  hivm.hir.vbrc ins(%from : memref<16x1xf32, #ub>) outs(%to : memref<16x16xf32, #ub>) broadcast_dims = [1]
  return
}

func.func @reduce(%at: i64) {
  %0 = arith.constant 0 : i64
  %from = hivm.hir.pointer_cast(%0) : memref<16x16xf32, #ub>
  %to = hivm.hir.pointer_cast(%at) : memref<1x16xf32, #ub>
  hivm.hir.vreduce <sum> ins(%from : memref<16x16xf32, #ub>) outs(%to : memref<1x16xf32, #ub>) reduce_dims = [0]
  return
}

func.func @concat(%at: i64) {
  %0 = arith.constant 0 : i64
  %256 = arith.constant 256 : i64
  %first = hivm.hir.pointer_cast(%0) : !half
  %second = hivm.hir.pointer_cast(%256) : !half
  %to = hivm.hir.pointer_cast(%at) : !row
  hivm.hir.vconcat dim(0) ins(%first, %second : !half, !half) outs(%to : !row)
  return
}

func.func @widen_bits(%at: i64) {
  %0 = arith.constant 0 : i64
  %from = hivm.hir.pointer_cast(%0) : memref<512xi1, #ub>
  %to = hivm.hir.pointer_cast(%at) : memref<512xf16, #ub>
  hivm.hir.vcast ins(%from : memref<512xi1, #ub>) outs(%to : memref<512xf16, #ub>)
  return
}

func.func @scalar_loop(%at: i64) {
  %8 = arith.constant 8 : i64
  %from = hivm.hir.pointer_cast(%8) : !row
  %to = hivm.hir.pointer_cast(%at) : !row
  hivm.hir.vadd ins(%from, %from : !row, !row) outs(%to : !row)
  return
}
