// Scalar code gives the results that its ops define.
// RUN: hivm-run %s --arg a=-7 --arg b=2 --arg x=2.5 --out ints=%t.i.npy --out reals=%t.f.npy
// RUN: %python -c "import numpy as np; print(*np.load('%t.i.npy')); print(*np.load('%t.f.npy'))" \
// RUN:   | FileCheck %s --match-full-lines
// CHECK: -3 -1 -4 -3 1 -4 1 -7 -1 4294967289 3 20 5
// CHECK-NEXT: 3.0 2.0 0.5 6.25 0.33398438 5.0

!ints = memref<13xi64, #hivm.address_space<gm>>
!reals = memref<6xf32, #hivm.address_space<gm>>

func.func private @putInt(%out: !ints, %at: index, %value: index) -> index {
  %word = arith.index_cast %value : index to i64
  memref.store %word, %out[%at] : !ints
  %next = affine.apply affine_map<(i) -> (i + 1)>(%at)
  return %next : index
}

func.func private @putReal(%out: !reals, %at: index, %value: f32) -> index {
  memref.store %value, %out[%at] : !reals
  %next = affine.apply affine_map<(i) -> (i + 1)>(%at)
  return %next : index
}

func.func @scalars(%a: index, %b: index, %x: f32, %ints: !ints, %reals: !reals) {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %div = arith.divsi %a, %b : index
  %rem = arith.remsi %a, %b : index
  %floor = arith.floordivsi %a, %b : index
  %ceil = affine.apply affine_map<()[s, t] -> (s ceildiv t)>()[%a, %b]
  %mod = affine.apply affine_map<()[s, t] -> (s mod t)>()[%a, %b]
  %shifted = affine.apply affine_map<()[s] -> (s floordiv 2)>()[%a]
  %masked = affine.apply affine_map<()[s] -> (s mod 4)>()[%a]
  %least = affine.min affine_map<()[s, t] -> (t, s, 3)>()[%a, %b]
  %less = arith.cmpi slt, %a, %b : index
  %signed = arith.index_cast %less : i1 to index
  %narrow = arith.index_cast %a : index to i32
  %unsigned = arith.index_castui %narrow : i32 to index
  %up = arith.fptosi %x {round_mode = #hfusion.round_mode<ceil>} : f32 to i32
  %rounded = arith.index_cast %up : i32 to index
  %chosen = scf.index_switch %b -> index
  case 2 {
    %c20 = arith.constant 20 : index
    scf.yield %c20 : index
  }
  default {
    scf.yield %c0 : index
  }
  %0 = call @putInt(%ints, %c0, %div) : (!ints, index, index) -> index
  %1 = call @putInt(%ints, %0, %rem) : (!ints, index, index) -> index
  %2 = call @putInt(%ints, %1, %floor) : (!ints, index, index) -> index
  %3 = call @putInt(%ints, %2, %ceil) : (!ints, index, index) -> index
  %4 = call @putInt(%ints, %3, %mod) : (!ints, index, index) -> index
  %5 = call @putInt(%ints, %4, %shifted) : (!ints, index, index) -> index
  %6 = call @putInt(%ints, %5, %masked) : (!ints, index, index) -> index
  %7 = call @putInt(%ints, %6, %least) : (!ints, index, index) -> index
  %8 = call @putInt(%ints, %7, %signed) : (!ints, index, index) -> index
  %9 = call @putInt(%ints, %8, %unsigned) : (!ints, index, index) -> index
  %10 = call @putInt(%ints, %9, %rounded) : (!ints, index, index) -> index
  %11 = call @putInt(%ints, %10, %chosen) : (!ints, index, index) -> index
  cf.cond_br %less, ^join(%c5 : index), ^join(%c0 : index)

^join(%taken: index):
  %12 = call @putInt(%ints, %11, %taken) : (!ints, index, index) -> index
  %two = arith.constant 2.0 : f32
  %third = arith.constant 0.333333 : f32
  %away = math.round %x : f32
  %down = math.round %x {round_mode = #hfusion.round_mode<floor>} : f32
  %left = arith.remf %x, %two : f32
  %square = math.powf %x, %two : f32
  %brain = arith.truncf %third : f32 to bf16
  %coarse = arith.extf %brain : bf16 to f32
  %half = arith.truncf %x : f32 to f16
  %twice = arith.addf %half, %half : f16
  %wide = arith.extf %twice : f16 to f32
  %20 = call @putReal(%reals, %c0, %away) : (!reals, index, f32) -> index
  %21 = call @putReal(%reals, %20, %down) : (!reals, index, f32) -> index
  %22 = call @putReal(%reals, %21, %left) : (!reals, index, f32) -> index
  %23 = call @putReal(%reals, %22, %square) : (!reals, index, f32) -> index
  %24 = call @putReal(%reals, %23, %coarse) : (!reals, index, f32) -> index
  %25 = call @putReal(%reals, %24, %wide) : (!reals, index, f32) -> index
  return
}
