// RUN: %exits 1 hivm-run %s --entry faulty --werror 2>&1 | FileCheck %s
// RUN: hivm-run %s --entry fixed --werror
// CHECK: error: deadlock: FIX waits for the unit flags of cc[0, 4096) to be set, which no matmul is left to do

// With no unit_flag_group_id the library has no fallback: M fills half of the units and FIX waits for all.
!g = memref<32x32xf16, #hivm.address_space<gm>>
!o = memref<32x32xf32, #hivm.address_space<gm>>
!l1 = memref<2x2x16x16xf16, #hivm.address_space<cbuf>>
!c = memref<2x2x16x16xf32, #hivm.address_space<cc>>
func.func @faulty(%x: !g, %z: !o) attributes {hivm.func_core_type = #hivm.func_core_type<AIC>} {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !l1
  %c_at = arith.constant 0 : i64
  %c = hivm.hir.pointer_cast(%c_at) : !c
  %32 = arith.constant 32 : index
  %true = arith.constant true
  hivm.hir.nd2nz {dst_continuous} ins(%x : !g) outs(%a : !l1)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  %n = arith.constant 16 : index
  hivm.hir.mmadL1 ins(%a, %a, %true, %32, %32, %n : !l1, !l1, i1, index, index, index) outs(%c : !c) unit_flag[[#hivm.unit_flag<ENABLED_WITH_UPDATE>]]
  hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : !c) outs(%z : !o) unit_flag[[#hivm.unit_flag<ENABLED_WITH_UPDATE>]]
  return
}
func.func @fixed(%x: !g, %z: !o) attributes {hivm.func_core_type = #hivm.func_core_type<AIC>} {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !l1
  %c_at = arith.constant 0 : i64
  %c = hivm.hir.pointer_cast(%c_at) : !c
  %32 = arith.constant 32 : index
  %true = arith.constant true
  hivm.hir.nd2nz {dst_continuous} ins(%x : !g) outs(%a : !l1)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  %n = arith.constant 32 : index
  hivm.hir.mmadL1 ins(%a, %a, %true, %32, %32, %n : !l1, !l1, i1, index, index, index) outs(%c : !c) unit_flag[[#hivm.unit_flag<ENABLED_WITH_UPDATE>]]
  hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : !c) outs(%z : !o) unit_flag[[#hivm.unit_flag<ENABLED_WITH_UPDATE>]]
  return
}
