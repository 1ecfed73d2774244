// RUN: hivm-opt %s | FileCheck %s
// RUN: hivm-opt %s --mlir-print-op-generic | hivm-opt | FileCheck %s
// RUN: hivm-opt %s --emit-bytecode | hivm-opt | FileCheck %s
// RUN: hivm-opt %s --canonicalize --cse | FileCheck %s --check-prefix=KEPT

// CHECK: module attributes {hacc.target = #hacc.target<"Ascend910B1">}
module attributes {hacc.target = #hacc.target<"Ascend910B1">} {

// CHECK: func.func @roles(%{{.*}}: i64 {hacc.arg_type = #hacc.arg_type<ffts_base_address>})
// CHECK-SAME: hacc.function_kind = #hacc.function_kind<HOST>
// CHECK-SAME: hacc.host_func_type = #hacc.host_func_type<tiling_function>
func.func @roles(%base: i64 {hacc.arg_type = #hacc.arg_type<ffts_base_address>}) attributes {
    hacc.function_kind = #hacc.function_kind<HOST>,
    hacc.host_func_type = #hacc.host_func_type<tiling_function>} {
  return
}

// CHECK: func.func private @kept_as_text() attributes {a = #hacc.tiling_function<@roles>, b = #hacc.cached_io, c = #annotation.filter_passes<"cse">, d = #hfusion.type_fn<bitcast>, e = #newer.thing<[1, 2]>}
func.func private @kept_as_text() attributes {
  a = #hacc.tiling_function<@roles>, b = #hacc.cached_io, c = #annotation.filter_passes<"cse">,
  d = #hfusion.type_fn<bitcast>, e = #newer.thing<[1, 2]>}

// CHECK-LABEL: func.func @workspace
// CHECK: memref_ext.alloc_workspace() from %workspace offset = [%n, %n] : from memref<?xi8> to memref<16xf32>
// CHECK: memref_ext.alloc_workspace(%n) : memref<?xf32>
// CHECK: annotation.mark %{{.*}} {hivm.multi_buffer = 2 : i32} : memref<16xf32>
// CHECK: annotation.mark %{{.*}} keys = ["size"] values = [%n : index] : memref<?xf32>
// KEPT-COUNT-2: annotation.mark
func.func @workspace(%workspace: memref<?xi8>, %n: index) {
  %a = memref_ext.alloc_workspace() from %workspace offset = [%n, %n]
      : from memref<?xi8> to memref<16xf32>
  %b = memref_ext.alloc_workspace(%n) : memref<?xf32>
  annotation.mark %a {hivm.multi_buffer = 2 : i32} : memref<16xf32>
  annotation.mark %b keys = ["size"] values = [%n : index] : memref<?xf32>
  return
}

// CHECK-LABEL: func.func @math
// CHECK: math.round %x {round_mode = #hfusion.round_mode<floor>, unsigned_mode = #hfusion.unsigned_mode<si2ui>}
// CHECK: mathExt.ilogb %{{.*}} : vector<64xf32>
// CHECK: mathExt.divfhp %{{.*}}, %x fastmath<nnan> : vector<64xf32>
func.func @math(%x: vector<64xf32>) -> vector<64xf32> {
  %a = math.round %x {round_mode = #hfusion.round_mode<floor>,
                      unsigned_mode = #hfusion.unsigned_mode<si2ui>} : vector<64xf32>
  %b = mathExt.ilogb %a : vector<64xf32>
  %c = mathExt.divfhp %b, %x fastmath<nnan> : vector<64xf32>
  return %c : vector<64xf32>
}

// CHECK-LABEL: tt.func public @scopes(%n: i32) -> i32 attributes {noinline = false}
// CHECK:      scope.scope : () -> () {
// CHECK-NEXT:   hivm.hir.sync_block_set
// CHECK-NEXT:   scope.return
// CHECK-NEXT: } {hivm.tcore_type = #hivm.tcore_type<CUBE>}
// CHECK-NEXT: %0 = scope.scope : () -> i32 {
// CHECK-NEXT:   scope.return %n : i32
// CHECK-NEXT: } {no_inline}
// CHECK-NEXT: tt.return %0 : i32
// KEPT: scope.scope
// KEPT-NEXT: hivm.hir.sync_block_set
tt.func public @scopes(%n: i32) -> i32 attributes {noinline = false} {
  scope.scope : () -> () {
    hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_MTE2>] flag = 0
  } {hivm.tcore_type = #hivm.tcore_type<CUBE>}
  %same = scope.scope : () -> i32 {
    scope.return %n : i32
  } {no_inline}
  tt.return %same : i32
}

}
