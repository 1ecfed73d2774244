// Each of the vendor's builds lacks a spelling that the other has.
// RUN: hivm-opt %s | FileCheck %s --check-prefix=A2
// RUN: hivm-opt %s --target=dav-3510 | FileCheck %s --check-prefix=A5
// RUN: hivm-opt %s --target=Ascend950PR_9599 | hivm-opt --target=dav-3510 | FileCheck %s --check-prefix=PART

// A2: module {
// A2: sync_block_wait{{.*}} flag = 1{{$}}
// A2: hivm.hir.load {{.*}} may_implicit_transpose_with_last_axis = true
// A2: "hivm.hir.vgather"({{.*}}) {gather_axis = 0 : i64

// A5: #hacc.target<"Ascend910_9589">
// A5: sync_block_wait{{.*}} flag = 1 sync_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>
// A5: hivm.hir.load {{.*}}<ub>>){{$}}
// A5: hivm.hir.vgather {{.*}} gather_axis = 0

// PART: #hacc.target<"Ascend950PR_9599">

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>
!at = memref<64xi32, #hivm.address_space<ub>>
func.func @kernel(%x: !gm, %y: !ub, %z: !ub, %at: !at) {
  hivm.hir.sync_block_wait[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 1
      sync_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>
  hivm.hir.load ins(%x : !gm) outs(%y : !ub) may_implicit_transpose_with_last_axis = true
  hivm.hir.vgather ins(%y : !ub) indices(%at : !at) outs(%z : !ub) gather_axis = 0
  return
}

// Only one build needs `unsigned_src`, and only the other has kinds that name the side of a tie.
// A2-LABEL: @reductions
// A2-NEXT: <sum> {{.*}}>) reduce_dims
// A2-NEXT: <max_with_index_right> {{.*}}>) reduce_dims
// A2-NEXT: <min_with_index_right> {{.*}}>) reduce_dims
// A2-NEXT: "hivm.hir.vreduce"{{.*}} unsigned_src = true
// A2-NEXT: cum_dims = [0] reverse = false
// A5-LABEL: @reductions
// A5-NEXT: <sum> {{.*}} unsigned_src = false reduce_dims
// A5-NEXT: <max_with_index> {{.*}} unsigned_src = false tie_break_left = false
// A5-NEXT: <min_with_index> {{.*}} unsigned_src = false tie_break_left = false
// A5-NEXT: <max> {{.*}} unsigned_src = true
// A5-NEXT: cum_dims = [0] reverse = false
!one = memref<1xi32, #hivm.address_space<ub>>
func.func @reductions(%x: !at, %y: !one, %z: !one) {
  hivm.hir.vreduce <sum> ins(%x : !at) outs(%y : !one) reduce_dims = [0]
  hivm.hir.vreduce <max_with_index_right> ins(%x : !at) outs(%y, %z : !one, !one) reduce_dims = [0]
  hivm.hir.vreduce <min_with_index> ins(%x : !at) outs(%y, %z : !one, !one)
      unsigned_src = false tie_break_left = false reduce_dims = [0]
  hivm.hir.vreduce <max> ins(%x : !at) outs(%y : !one) unsigned_src = true reduce_dims = [0]
  hivm.hir.vcumsum ins(%x : !at) outs(%x : !at) cum_dims = [0]
  return
}

// What a build's syntax has no place for goes in an attribute, and a default is left out.
// RUN: hivm-opt %s --mlir-print-op-generic | FileCheck %s --check-prefix=GENERIC
// A2-LABEL: @clauses
// A2-NEXT: "hivm.hir.load"{{.*}} {eviction_policy = #hivm.eviction_policy<EvictLast>, operandSegmentSizes
// A2-NEXT: "hivm.hir.vmax"{{.*}} {is_signed = false, operandSegmentSizes
// A2-NEXT: hivm.hir.vmin ins
// A2-NEXT: hivm.hir.vshr {{.*}} broadcast = [0]
// A2-NEXT: hivm.hir.load_scalar %{{.*}} : !llvm.ptr<1> -> f32
// A5-LABEL: @clauses
// A5-NEXT: hivm.hir.load {{.*}} eviction_policy = <EvictLast>
// A5-NEXT: hivm.hir.vmax {{.*}} is_signed = false
// A5-NEXT: hivm.hir.vmin ins
// A5-NEXT: "hivm.hir.vshr"{{.*}} {broadcast = array<i64: 0>, operandSegmentSizes
// GENERIC: "hivm.hir.vmin"({{.*}}) {operandSegmentSizes = array<i32: 2, 1, 0>} :
func.func @clauses(%x: !gm, %y: !ub, %i: !at, %one: !one, %pointer: !llvm.ptr<1>) {
  hivm.hir.load ins(%x : !gm) outs(%y : !ub) eviction_policy = <EvictLast>
  hivm.hir.vmax ins(%i, %i : !at, !at) outs(%i : !at) is_signed = false
  hivm.hir.vmin ins(%i, %i : !at, !at) outs(%i : !at) is_signed = true
  hivm.hir.vshr ins(%i, %one : !at, !one) outs(%i : !at) broadcast = [0]
  %value = hivm.hir.load_scalar %pointer : <1> -> f32
  return
}
