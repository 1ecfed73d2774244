// RUN: %exits 1 hivm-run %s --block-dim 2 2>&1 | FileCheck %s
// RUN: sed 's/16xf16/8xf32/g' %s | hivm-run - --block-dim 2 --werror
// CHECK: note: an atomic add of f32 and an atomic add of f16 give different results

#gm = #hivm.address_space<gm>
#ub = #hivm.address_space<ub>
func.func @adds(%x: memref<32xi8, #gm>) {
  %0 = arith.constant 0 : i64
  %c0 = arith.constant 0 : index
  %local = hivm.hir.pointer_cast(%0) : memref<32xi8, #ub>
  %zero = arith.constant 0 : i8
  hivm.hir.vbrc ins(%zero : i8) outs(%local : memref<32xi8, #ub>)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  %block = hivm.hir.get_block_idx -> i64
  %first = arith.cmpi eq, %block, %0 : i64
  scf.if %first {
    %from = hivm.hir.pointer_cast(%0) : memref<8xf32, #ub>
    %to = memref.view %x[%c0][] : memref<32xi8, #gm> to memref<8xf32, #gm>
    hivm.hir.store ins(%from : memref<8xf32, #ub>) outs(%to : memref<8xf32, #gm>) atomic = <add>
  } else {
    %from = hivm.hir.pointer_cast(%0) : memref<16xf16, #ub>
    %to = memref.view %x[%c0][] : memref<32xi8, #gm> to memref<16xf16, #gm>
    hivm.hir.store ins(%from : memref<16xf16, #ub>) outs(%to : memref<16xf16, #gm>) atomic = <add>
  }
  return
}
