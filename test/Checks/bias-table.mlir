// RUN: %exits 1 hivm-run %s --entry faulty --werror 2>&1 | FileCheck %s
// RUN: hivm-run %s --entry fixed --werror
// CHECK: error: race: MTE1 overwrites biasbuf[0, 128) while M may still read it

// Every bias goes to address 0 of the bias table, and the second copy does not wait for the first product.
!g = memref<32x32xf16, #hivm.address_space<gm>>
!o = memref<32x32xf32, #hivm.address_space<gm>>
!l1 = memref<2x2x16x16xf16, #hivm.address_space<cbuf>>
!c = memref<2x2x16x16xf32, #hivm.address_space<cc>>
!gb = memref<1x32xf32, #hivm.address_space<gm>>
!b = memref<1x32xf32, #hivm.address_space<cbuf>>
func.func @faulty(%x: !g, %p: !gb, %q: !gb) attributes {hivm.func_core_type = #hivm.func_core_type<AIC>} {
  %u_at = arith.constant 4096 : i64
  %u = hivm.hir.pointer_cast(%u_at) : !b
  %v_at = arith.constant 8192 : i64
  %v = hivm.hir.pointer_cast(%v_at) : !b
  hivm.hir.load ins(%p : !gb) outs(%u : !b)
  hivm.hir.load ins(%q : !gb) outs(%v : !b)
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
  hivm.hir.mmadL1 ins(%a, %a, %true, %32, %32, %32, %u : !l1, !l1, i1, index, index, index, !b) outs(%c : !c) sync_related_args(%no, %no, %no, %no, %0, %0, %1 : i64, i64, i64, i64, i64, i64, i64)
  hivm.hir.mmadL1 ins(%a, %a, %true, %32, %32, %32, %v : !l1, !l1, i1, index, index, index, !b) outs(%d : !c) sync_related_args(%no, %no, %no, %no, %1, %0, %1 : i64, i64, i64, i64, i64, i64, i64)
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
  return
}
func.func @fixed(%x: !g, %p: !gb, %q: !gb) attributes {hivm.func_core_type = #hivm.func_core_type<AIC>} {
  %u_at = arith.constant 4096 : i64
  %u = hivm.hir.pointer_cast(%u_at) : !b
  %v_at = arith.constant 8192 : i64
  %v = hivm.hir.pointer_cast(%v_at) : !b
  hivm.hir.load ins(%p : !gb) outs(%u : !b)
  hivm.hir.load ins(%q : !gb) outs(%v : !b)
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
  hivm.hir.mmadL1 ins(%a, %a, %true, %32, %32, %32, %u : !l1, !l1, i1, index, index, index, !b) outs(%c : !c) sync_related_args(%no, %no, %no, %no, %0, %0, %1 : i64, i64, i64, i64, i64, i64, i64)
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID2>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID2>]
  hivm.hir.mmadL1 ins(%a, %a, %true, %32, %32, %32, %v : !l1, !l1, i1, index, index, index, !b) outs(%d : !c) sync_related_args(%no, %no, %no, %no, %1, %0, %1 : i64, i64, i64, i64, i64, i64, i64)
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
  return
}
