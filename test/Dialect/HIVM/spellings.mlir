// Builds of the vendor's compiler spell some ops differently. We read all, and print what most read.
// RUN: hivm-opt %s --target=dav-3510 | hivm-opt | FileCheck %s

!row = memref<64xf32, #hivm.address_space<ub>>
!mask = memref<64xi1, #hivm.address_space<ub>>
!gm = memref<64xf32, #hivm.address_space<gm>>
!sum = memref<1x1x16x16xf32, #hivm.address_space<cc>>
!out = memref<16x16xf32, #hivm.address_space<gm>>

// CHECK-LABEL: @older_fixpipe
func.func @older_fixpipe(%sum: !sum, %out: !out) {
  // CHECK: fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins
  // CHECK-SAME: ) unit_flag_mode([#hivm.unit_flag<ENABLED_WITH_UPDATE>]){{$}}
  hivm.hir.fixpipe {enable_nz2nd} ins(%sum : !sum) outs(%out : !out)
      unit_flag[[#hivm.unit_flag<ENABLED_WITH_UPDATE>]]
  return
}

// CHECK-LABEL: @defaults_are_left_out
func.func @defaults_are_left_out(%gm: !gm, %row: !row) {
  // CHECK: hivm.hir.load ins({{.*}}) outs({{.*}}){{$}}
  hivm.hir.load ins(%gm : !gm) outs(%row : !row)
      init_out_buffer = false may_implicit_transpose_with_last_axis = false
  // CHECK: hivm.hir.vmax ins({{.*}}) outs({{.*}}){{$}}
  hivm.hir.vmax ins(%row, %row : !row, !row) outs(%row : !row) is_signed = true
  return
}

// CHECK-LABEL: @generic_form_without_a_scratch_operand
func.func @generic_form_without_a_scratch_operand(%row: !row, %mask: !mask) {
  // CHECK: hivm.hir.vcmp ins(%{{.*}}, %{{.*}}) outs({{.*}}) compare_mode = <lt>
  "hivm.hir.vcmp"(%row, %row, %mask)
      <{compare_mode = #hivm.compare_mode<lt>, operandSegmentSizes = array<i32: 2, 1>}>
      : (!row, !row, !mask) -> ()
  return
}

// CHECK-LABEL: @either_separator
func.func @either_separator(%x: memref<64xi8>, %mask: !mask) {
  // CHECK-COUNT-2: ) is_signed = false{{$}}
  hivm.hir.vcmp ins(%x, %x : memref<64xi8>, memref<64xi8>) outs(%mask : !mask) is_signed : false
  hivm.hir.vcmp ins(%x, %x : memref<64xi8>, memref<64xi8>) outs(%mask : !mask) is_signed = false
  return
}

// CHECK-LABEL: @attributes_on_inputs
func.func @attributes_on_inputs(%row: !row, %n: i32) {
  // CHECK: "hivm.hir.custom"({{.*}}) {arg_attrs = [{}, {inplace_outs = [0]}], name = "routine"
  hivm.hir.custom "routine" ins(%n, %row : i32, !row {inplace_outs = [0]}) outs(%row : !row)
  return
}

// CHECK-LABEL: @hints_pass_through
func.func @hints_pass_through(%row: !row, %one: memref<1xf32, #hivm.address_space<ub>>) {
  // CHECK: vadd {bare = #hivm.next_year, hint = #hivm.tightly_coupled_buffer<3>, "odd-name"} ins
  // CHECK-SAME: temp_buffer({{.*}}) broadcast = [0]
  hivm.hir.vadd {"odd-name", hint = #hivm.tightly_coupled_buffer<3>, bare = #hivm.next_year}
      ins(%row, %one : !row, memref<1xf32, #hivm.address_space<ub>>) outs(%row : !row)
      temp_buffer(%row : !row) broadcast = [0]
  return
}

// CHECK-LABEL: @illegal_sync_still_parses
func.func @illegal_sync_still_parses() {
  // CHECK: set_flag[<PIPE_ALL>, <VIRTUAL_PIPE_MTE2_L1A>, <EVENT_ID9>]
  hivm.hir.set_flag[#hivm.pipe<PIPE_ALL>, <VIRTUAL_PIPE_MTE2_L1A>, #hivm.event<EVENT_ID9>]
  // CHECK: sync_block_set[<CUBE>, <PIPE_V>, <PIPE_UNASSIGNED>] flag = -4
  hivm.hir.sync_block_set[<CUBE>, <PIPE_V>, <PIPE_UNASSIGNED>] flag = -4
  return
}
