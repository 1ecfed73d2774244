// RUN: %exits 1 hivm-run %s --entry faulty --werror 2>&1 | FileCheck %s
// RUN: hivm-run %s --entry fixed --werror
// CHECK: error: race: MTE1 overwrites ca[0, 32768) while M may still read it

// Both products use half 0 of L0A and L0B under different flags, so MTE1 refills it while M reads.
!g = memref<32x32xf16, #hivm.address_space<gm>>
!o = memref<32x32xf32, #hivm.address_space<gm>>
!l1 = memref<2x2x16x16xf16, #hivm.address_space<cbuf>>
!c = memref<2x2x16x16xf32, #hivm.address_space<cc>>
func.func @faulty(%x: !g) attributes {hivm.func_core_type = #hivm.func_core_type<AIC>} {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !l1
  %c_at = arith.constant 0 : i64
  %c = hivm.hir.pointer_cast(%c_at) : !c
  %32 = arith.constant 32 : index
  %true = arith.constant true
  hivm.hir.nd2nz {dst_continuous} ins(%x : !g) outs(%a : !l1)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  %d_at = arith.constant 4096 : i64
  %d = hivm.hir.pointer_cast(%d_at) : !c
  %no = arith.constant -1 : i64
  %0 = arith.constant 0 : i64
  %1 = arith.constant 1 : i64
  %2 = arith.constant 2 : i64
  %3 = arith.constant 3 : i64
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID2>]
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID3>]
  hivm.hir.mmadL1 ins(%a, %a, %true, %32, %32, %32 : !l1, !l1, i1, index, index, index) outs(%c : !c) sync_related_args(%no, %no, %no, %no, %0, %0, %1 : i64, i64, i64, i64, i64, i64, i64)
  hivm.hir.mmadL1 ins(%a, %a, %true, %32, %32, %32 : !l1, !l1, i1, index, index, index) outs(%d : !c) sync_related_args(%no, %no, %no, %no, %0, %2, %3 : i64, i64, i64, i64, i64, i64, i64)
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID2>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID3>]
  return
}
func.func @fixed(%x: !g) attributes {hivm.func_core_type = #hivm.func_core_type<AIC>} {
  %a_at = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !l1
  %c_at = arith.constant 0 : i64
  %c = hivm.hir.pointer_cast(%c_at) : !c
  %32 = arith.constant 32 : index
  %true = arith.constant true
  hivm.hir.nd2nz {dst_continuous} ins(%x : !g) outs(%a : !l1)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  %d_at = arith.constant 4096 : i64
  %d = hivm.hir.pointer_cast(%d_at) : !c
  %no = arith.constant -1 : i64
  %0 = arith.constant 0 : i64
  %1 = arith.constant 1 : i64
  %2 = arith.constant 2 : i64
  %3 = arith.constant 3 : i64
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID2>]
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID3>]
  hivm.hir.mmadL1 ins(%a, %a, %true, %32, %32, %32 : !l1, !l1, i1, index, index, index) outs(%c : !c) sync_related_args(%no, %no, %no, %no, %0, %0, %1 : i64, i64, i64, i64, i64, i64, i64)
  hivm.hir.mmadL1 ins(%a, %a, %true, %32, %32, %32 : !l1, !l1, i1, index, index, index) outs(%d : !c) sync_related_args(%no, %no, %no, %no, %0, %0, %1 : i64, i64, i64, i64, i64, i64, i64)
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID2>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID3>]
  return
}
