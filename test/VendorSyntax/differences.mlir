// The input is spelt as the vendor's MLIR 19 spells it, and so is what we print.
// RUN: hivm-opt %s -o %t
// RUN: FileCheck %s < %t
// RUN: hivm-opt %t | diff - %t
// RUN: hivm-opt %s --mlir-print-op-generic -o %t.generic
// RUN: FileCheck %s --check-prefix=GENERIC < %t.generic
// RUN: hivm-opt %t.generic | diff - %t

// CHECK: #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"UB_SIZE", 1572864 : i32>>>
module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"UB_SIZE", 1572864 : i32>>>} {

// CHECK-LABEL: func.func @scalars
// CHECK: "llvm.intr.assume"(%holds) : (i1) -> ()
// CHECK: arith.trunci %n {note = "vector.splat \22llvm.intr.assume\22("} : i64 to i32
// GENERIC: "llvm.intr.assume"(%{{.*}}) : (i1) -> ()
// GENERIC: "arith.trunci"(%{{.*}}) {note
// GENERIC: }) {no_inline} : () -> ()
func.func @scalars(%holds: i1, %n: i64) attributes {no_inline} {
  "llvm.intr.assume"(%holds) : (i1) -> ()
  %m = arith.trunci %n {note = "vector.splat \"llvm.intr.assume\"("} : i64 to i32
  return
}

// CHECK-LABEL: func.func @vectors
// CHECK: vector.constant_mask [3] : vector<64xi1>
// CHECK: %[[ALL:.*]] = vector.broadcast %x : f32 to vector<64xf32>
// CHECK: %[[AT:.*]] = arith.index_cast %i : i32 to index
// CHECK: vector.extract %[[ALL]][%[[AT]]] : f32 from vector<64xf32>
// CHECK: vector.insert %{{.*}}, %one [] : f32 into vector<f32>
// CHECK: ave.hir.pge <ALL> : vector<64xi1>{{$}}
// GENERIC: "vector.constant_mask"() {mask_dim_sizes = [3]}
func.func @vectors(%x: f32, %i: i32, %one: vector<f32>) {
  %mask = "vector.constant_mask"() <{mask_dim_sizes = [3]}> : () -> vector<64xi1>
  %all = vector.splat %x : vector<64xf32>
  %lane = vector.extractelement %all[%i : i32] : vector<64xf32>
  %new = vector.insertelement %lane, %one[] : vector<f32>
  %laid = ave.hir.pge <ALL> : vector<64xi1, #ave.vector_layout<{mem = #ave.vec_mem_type<b32>}>>
  return
}

// CHECK-LABEL: func.func @views
// CHECK: %[[VIEW:.*]] = memref.reinterpret_cast %flat {{.*}} strides: [%n, 1] {{.*}} to memref<4x64xf32, strided<[?, 1]>>
// CHECK: memref.cast %[[VIEW]] {{.*}} to memref<4x64xf32, strided<[64, 1]>>
// CHECK: memref.collapse_shape %row {{.*}} into memref<?xf32, strided<[1]>>
// CHECK-NEXT: %[[ANY:.*]] = memref.cast %short : memref<8xf32> to memref<?xf32, strided<[1]>>
// CHECK-NEXT: memref.subview %[[ANY]][4] [8] [1]
func.func @views(%flat: memref<?xf32>, %row: memref<1x?xf32, strided<[64, 1]>>, %n: index,
                 %short: memref<8xf32>) {
  %a = memref.reinterpret_cast %flat to offset: [0], sizes: [4, 64], strides: [%n, 1]
      : memref<?xf32> to memref<4x64xf32, strided<[64, 1]>>
  %b = memref.collapse_shape %row [[0, 1]]
      : memref<1x?xf32, strided<[64, 1]>> into memref<?xf32, strided<[1]>>
  %c = memref.subview %short[4] [8] [1] : memref<8xf32> to memref<8xf32, strided<[1], offset: 4>>
  return
}

// CHECK-LABEL: func.func @gather_of_bytes
// CHECK-NEXT: vector.gather %bytes[%at] [%even], %mask, %rest {secondary_index = dense<[1, 3]>
func.func @gather_of_bytes(%bytes: memref<8xi8>, %at: index, %even: vector<2xi16>,
                           %mask: vector<4xi1>, %rest: vector<4xi8>) {
  %all = vector.gather %bytes[%at] [%even], %mask, %rest {secondary_index = dense<[1, 3]> : vector<2xi16>}
      : memref<8xi8>, vector<2xi16>, vector<4xi1>, vector<4xi8> into vector<4xi8>
  return
}

// CHECK-LABEL: func.func @properties
// CHECK: hivm.hir.vcmp {newer_mode = 2 : i32} ins(
// CHECK: hivm.hir.get_block_idx {note}
// CHECK: hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>}
// GENERIC: "hivm.hir.vcmp"({{.*}} {newer_mode = 2 : i32, operandSegmentSizes = array<i32: 2, 1>
func.func @properties(%x: memref<64xf32>, %less: memref<64xi1>, %tile: memref<16x16xf32>) {
  "hivm.hir.vcmp"(%x, %x, %less) <{newer_mode = 2 : i32, operandSegmentSizes = array<i32: 2, 1>}>
      : (memref<64xf32>, memref<64xf32>, memref<64xi1>) -> ()
  %block = "hivm.hir.get_block_idx"() {note} : () -> i64
  "hivm.hir.fixpipe"(%tile, %tile) <{enable_nz2nd, operandSegmentSizes = array<i32: 1, 1>}>
      : (memref<16x16xf32>, memref<16x16xf32>) -> ()
  return
}

}
