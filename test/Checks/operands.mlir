// RUN: %exits 1 hivm-run %s --entry vector_in_gm 2>&1 | FileCheck %s --check-prefix=GM
// GM: error: bad-operand: hivm.hir.vadd needs its src in ub, but it is in gm
// RUN: %exits 1 hivm-run %s --entry ub_to_l1 2>&1 | FileCheck %s --check-prefix=PATH
// RUN: hivm-run %s --entry ub_to_l1 --target dav-3510 --werror
// PATH: error: bad-operand: hivm.hir.copy cannot reach cbuf: a vector core of dav-2201 has no path to it
// RUN: %exits 1 hivm-run %s --entry wide_atomic 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: error: bad-operand: hivm.hir.store cannot be atomic on i64
// RUN: %exits 1 hivm-run %s --entry widens_in_place 2>&1 | FileCheck %s --check-prefix=WIDENS
// RUN: hivm-run %s --entry narrows_in_place --werror
// WIDENS: error: overlap: hivm.hir.vcast writes ub[0, 1024) over its source, ub[0, 512), before it has read all of that, since the result's type is wider
// RUN: hivm-run %s --entry falls_back --werror

#gm = #hivm.address_space<gm>
#ub = #hivm.address_space<ub>
!global = memref<256xf32, #gm>
!floats = memref<256xf32, #ub>
!halves = memref<256xf16, #ub>
!blocks = memref<256xf32, #hivm.address_space<cbuf>>

func.func @vector_in_gm(%x: !global, %y: !global) {
  hivm.hir.vadd ins(%x, %x : !global, !global) outs(%y : !global)
  return
}

func.func @ub_to_l1_mix_aic() attributes {hivm.core_ratio = #hivm.core_ratio<1, 1>} {
  return
}
func.func @ub_to_l1_mix_aiv() attributes {hivm.core_ratio = #hivm.core_ratio<1, 1>} {
  %0 = arith.constant 0 : i64
  %from = hivm.hir.pointer_cast(%0) : !floats
  %to = hivm.hir.pointer_cast(%0) : !blocks
  hivm.hir.copy ins(%from : !floats) outs(%to : !blocks)
  return
}

func.func @wide_atomic(%x: memref<4xi64, #gm>) {
  %0 = arith.constant 0 : i64
  %from = hivm.hir.pointer_cast(%0) : memref<4xi64, #ub>
  hivm.hir.store ins(%from : memref<4xi64, #ub>) outs(%x : memref<4xi64, #gm>) atomic = <add>
  return
}

func.func @widens_in_place() {
  %0 = arith.constant 0 : i64
  %halves = hivm.hir.pointer_cast(%0) : !halves
  %floats = hivm.hir.pointer_cast(%0) : !floats
  hivm.hir.vcast ins(%halves : !halves) outs(%floats : !floats)
  return
}

func.func @narrows_in_place() {
  %0 = arith.constant 0 : i64
  %halves = hivm.hir.pointer_cast(%0) : !halves
  %floats = hivm.hir.pointer_cast(%0) : !floats
  hivm.hir.vcast ins(%floats : !floats) outs(%halves : !halves)
  return
}

// The library does these with scalar code, which is slow and right.
func.func @falls_back(%x: !global) {
  %4 = arith.constant 4 : i64
  %odd = hivm.hir.pointer_cast(%4) : !floats
  hivm.hir.load ins(%x : !global) outs(%odd : !floats)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.vadd ins(%odd, %odd : !floats, !floats) outs(%odd : !floats)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%odd : !floats) outs(%x : !global)
  return
}
