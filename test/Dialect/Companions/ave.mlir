// Each shape of op prints as it was read, also by way of the generic form and of bytecode.
// RUN: hivm-opt %s -o %t
// RUN: FileCheck %s < %t
// RUN: hivm-opt %s --mlir-print-op-generic | hivm-opt | diff - %t
// RUN: hivm-opt %s --emit-bytecode | hivm-opt | diff - %t
// RUN: hivm-opt %s --canonicalize | FileCheck %s --check-prefix=KEPT

!f = vector<64xf32>
!h = vector<64xf16>
!i = vector<64xi32>
!m = vector<64xi1>
!row = memref<128xf32>

// CHECK-LABEL: func.func @memory
// CHECK: ave.hir.vload <NORM> %row[%i] {functionType = #ave.func_dist_type<norm>} : memref<128xf32> into vector<64xf32>
// CHECK: ave.hir.vload <DINTLV_B32> %row[%i] : memref<128xf32> into vector<64xf32>, vector<64xf32>
// CHECK: ave.hir.masked_store <ONEPT_B32> %row[%i], %m, %{{.*}} : memref<128xf32>, vector<64xi1>, vector<64xf32>
// KEPT-LABEL: func.func @memory
// KEPT: masked_store
// KEPT: unaligned.masked.store
// KEPT: store_with_stride
// KEPT: membar
// KEPT: vscatter
func.func @memory(%row: !row, %i: index, %m: !m, %at: !i, %kind: i32) {
  %x = ave.hir.vload <NORM> %row[%i] {functionType = #ave.func_dist_type<norm>} : !row into !f
  %even, %odd = ave.hir.vload <DINTLV_B32> %row[%i] : !row into !f, !f
  ave.hir.masked_store <ONEPT_B32> %row[%i], %m, %x : !row, !m, !f
  ave.hir.unaligned.masked.store %row[%i], %m, %even : !row, !m, !f
  ave.hir.store_with_stride %row[%i], %i, %m, %odd : !row, !m, !f
  ave.hir.membar %kind
  %y = ave.hir.vgather %row[%i] [%at], %m : !row, !i, !m into !f
  ave.hir.vscatter %row[%i] [%at], %m, %y : !row, !i, !m, !f
  return
}

// CHECK-LABEL: func.func @masks
// CHECK: ave.hir.pge <VL32> : vector<64xi1>
// CHECK: ave.hir.vcmps <ULT>
func.func @masks(%n: index, %x: !f, %s: f32) {
  %a = ave.hir.pge <VL32> : !m
  %b, %left = ave.hir.plt %n : !m, index
  %c = ave.hir.pltm %n, %left : !m
  %d = ave.hir.preg.and <b32> %a, %b, %c : !m
  %e = ave.hir.preg.not <b32> %d, %a : !m
  %f = ave.hir.preg.cast %e <PK_B32> : !m -> !m
  %g = ave.hir.vcmp <NE> %x, %x, %f : !f, !m -> !m
  %h = ave.hir.vcmps <ULT> %x, %s, %g : !f, f32, !m -> !m
  %y = ave.hir.vsel %h, %x, %x : !m, !f
  return
}

// CHECK-LABEL: func.func @arithmetic
// CHECK: ave.hir.vdiv %k, %k, %m {cast = #hivm.cast<cast_unsigned>} : vector<64xi32>, vector<64xi1>
// CHECK: ave.hir.reduction <max>, %{{.*}}, %m : vector<64xf32>, vector<64xi1> -> vector<64xf32>
func.func @arithmetic(%x: !f, %k: !i, %m: !m, %s: f32, %n: i32, %signed: i1) {
  %a = ave.hir.vexp %x, %m : !f, !m
  %b = ave.hir.vadd %a, %x, %m : !f, !m
  %c = ave.hir.vmuls %b, %s, %m : !f, f32, !m
  %d = ave.hir.vmula %a, %b, %c, %m : !f, !m
  %e = ave.hir.vdiv %k, %k, %m {cast = #hivm.cast<cast_unsigned>} : !i, !m
  %f = ave.hir.vshr %e, %k, %m, %signed : !i, !m
  %g = ave.hir.vshls %f, %n, %m, %signed : !i, i32, !m
  %low, %high = ave.hir.mull %g, %k, %m : !i, !m
  %top = ave.hir.reduction <max>, %d, %m : !f, !m -> !f
  return
}

// CHECK-LABEL: func.func @casts
// CHECK: ave.hir.vtruncf %x, <rint>, false, <part_even>, %m : vector<64xf32>, vector<64xf16>, vector<64xi1>
// CHECK: ave.hir.vfptosi %{{.*}}, <trunc>, %m {sat = true} : vector<64xf32>, vector<64xi1>, vector<64xi32>
func.func @casts(%x: !f, %m: !m) {
  %a = ave.hir.vtruncf %x, <rint>, false, <part_even>, %m : !f, !h, !m
  %b = ave.hir.vextf %a, <part_odd>, %m : !h, !f, !m
  %c = ave.hir.vfptosi %b, <trunc>, %m {sat = true} : !f, !m, !i
  %d = ave.hir.vtrunci %c, true, %m {pp = #ave.vcvt_pp_type<pp0>} : !i, vector<64xi8>, !m
  %e = ave.hir.vextui %d, %m {pp = #ave.vcvt_pp_type<pp0>} : vector<64xi8>, !i, !m
  %f = ave.hir.vsitofp %e, %m {rnd = #hivm.round_mode<rint>} : !i, !m, !f
  %g = ave.hir.vtrc %f, <floor>, %m : !f, !m, !f
  %h = ave.hir.vfptoui %a, <rint>, true, <part_even>, %m : !h, !m, vector<64xi8>
  %i = ave.hir.vuitofp %h, <part_even>, %m : vector<64xi8>, !m, !h
  return
}

// CHECK-LABEL: func.func @lanes
// CHECK: ave.hir.vdintlv %{{.*}} {layout_change = #ave<layout_change DENSE>} : vector<64xf32>, vector<128xf32>
func.func @lanes(%s: f32, %m: !m, %amount: i16) {
  %a = ave.hir.scalar_broadcast %s : f32 -> !f
  %b = ave.hir.broadcast %s, %m : f32, !m -> !f
  %c = ave.hir.vector_broadcast %b, %m, true : !f, !m -> !f
  %d = ave.hir.vci %s, <INCREASE> : f32, !f
  %e:2 = ave.hir.vintlv %a, %c : !f, !f
  %f:2 = ave.hir.vdintlv %d, %e#0 {layout_change = #ave<layout_change DENSE>} : !f, vector<128xf32>
  %g = ave.hir.vpack %d, 1 : !f -> !f
  %h = ave.hir.vslide %g, %d, %amount : !f, i16 -> !f
  return
}
