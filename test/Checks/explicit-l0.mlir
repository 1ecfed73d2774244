// DEFINE: %{run} = hivm-run --target dav-3510
// RUN: %{run} %s --werror
// RUN: hivm-opt %s --target dav-3510 --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROVED
// PROVED: remark: proved
// RUN: hivm-opt %s --target dav-3510 --hivm-strip-sync --hivm-insert-sync | %{run} - --werror

// RUN: sed '/, <EVENT_ID0>/d' %s | %exits 1 %{run} - 2>&1 | FileCheck %s --check-prefix=LOADED
// LOADED: error: race: MTE1 reads cbuf
// RUN: sed '/, <EVENT_ID1>/d' %s | %exits 1 %{run} - 2>&1 | FileCheck %s --check-prefix=READY
// READY-DAG: error: race: M reads ca
// READY-DAG: error: race: M reads cb
// READY-DAG: error: race: M reads biasbuf
// RUN: sed '/, <EVENT_ID2>/d' %s | %exits 1 %{run} - 2>&1 | FileCheck %s --check-prefix=FREE
// FREE: error: race: MTE1 overwrites ca
// RUN: sed '/, <EVENT_ID2>/d' %s | %exits 1 hivm-opt - --target dav-3510 --hivm-prove-sync
// RUN: sed '/, <EVENT_ID4>/d' %s | %exits 1 %{run} - 2>&1 | FileCheck %s --check-prefix=SUM
// SUM: error: race: FIX reads cc

// A unit flag stands in for that last flag.
// RUN: sed '/, <EVENT_ID4>/d; s|// unit$|unit_flag_mode([#hivm.unit_flag<ENABLED_WITH_UPDATE>])|' %s | %{run} - --werror

// Only its own slice along K is read.
// RUN: sed 's/k_part_idx = 1/k_part_idx = 0/' %s | %exits 1 %{run} - 2>&1 | FileCheck %s --check-prefix=SLICE
// SLICE: error: race: {{.*}} cbuf[0, 512)

// RUN: %exits 3 %{run} %s --out y=%t.npy
// RUN: sed 's/constant 16 : index/constant 32 : index/' %s | %{run} - --warn all 2>&1 | FileCheck %s --check-prefix=LARGER
// LARGER: incomplete: hivm.hir.mmadL0 computes more than its c holds
// RUN: sed 's/space<cb>/space<ca>/' %s | %exits 1 %{run} - 2>&1 | FileCheck %s --check-prefix=SPACE
// SPACE: error: bad-operand: hivm.hir.mmadL0 needs its b in cb

// The prover does not follow `mmadL1` through L0A and L0B.
// RUN: sed 's|// more$|hivm.hir.mmadL1 ins(%%part, %%part, %%no, %%n, %%n, %%n : !part, !part, i1, index, index, index) outs(%%c : !c)|' %s \
// RUN:   | hivm-opt - --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=BOTH
// BOTH: not proved
// BOTH: its use of L0A and L0B is not set against the kernel's own

!matrix = memref<16x32xf16, #hivm.address_space<gm>>
!square = memref<16x16xf16, #hivm.address_space<gm>>
!result = memref<16x16xf32, #hivm.address_space<gm>>
!wide = memref<2x1x16x16xf16, #hivm.address_space<cbuf>>
!part = memref<1x1x16x16xf16, #hivm.address_space<cbuf>>
!row = memref<16xf32, #hivm.address_space<cbuf>>
!table = memref<16xf32, #hivm.address_space<biasbuf>>
!a = memref<1x1x16x16xf16, #hivm.address_space<ca>>
!b = memref<1x1x16x16xf16, #hivm.address_space<cb>>
!c = memref<1x1x16x16xf32, #hivm.address_space<cc>>
func.func @k(%x: !matrix, %next: !square, %y: !result) {
  %zero = arith.constant 0 : i64
  %far = arith.constant 512 : i64
  %n = arith.constant 16 : index
  %no = arith.constant false
  %yes = arith.constant true
  %wide = hivm.hir.pointer_cast(%zero) : !wide
  %part = hivm.hir.pointer_cast(%zero) : !part
  %row = hivm.hir.pointer_cast(%far) : !row
  %table = hivm.hir.pointer_cast(%zero) : !table
  %a = hivm.hir.pointer_cast(%zero) : !a
  %b = hivm.hir.pointer_cast(%zero) : !b
  %c = hivm.hir.pointer_cast(%zero) : !c
  hivm.hir.nd2nz {dst_continuous} ins(%x : !matrix) outs(%wide : !wide)
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.pipe_barrier[<PIPE_MTE2>]
  hivm.hir.nd2nz {dst_continuous} ins(%next : !square) outs(%part : !part)

  hivm.hir.l12l0 ins(%wide : !wide) outs(%a : !a)
      {k_part_idx = 1, k_part = 16, k_part_ceil = 16, k_part_loop = 2, k_part_actual = 16, m = 16}
  hivm.hir.l12l0 ins(%wide : !wide) outs(%b : !b)
      {k_part_idx = 1, k_part = 16, k_part_ceil = 16, k_part_loop = 2, k_part_actual = 16, m = 16, is_transposed = true}
  hivm.hir.l12bt ins(%row : !row) outs(%table : !table) n = %n
  hivm.hir.set_flag[<PIPE_MTE1>, <PIPE_M>, <EVENT_ID1>]
  hivm.hir.wait_flag[<PIPE_MTE1>, <PIPE_M>, <EVENT_ID1>]
  hivm.hir.mmadL0 ins(%a, %b, %n, %n, %n, %no, %yes, %no : !a, !b, index, index, index, i1, i1, i1)
      outs(%c : !c) bias(%table : !table)
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID2>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID2>]

  hivm.hir.l12l0 ins(%wide : !wide) outs(%a : !a)
      {k_part_idx = 1, k_part = 16, k_part_ceil = 16, k_part_loop = 2, k_part_actual = 16, m = 16}
  hivm.hir.set_flag[<PIPE_MTE1>, <PIPE_M>, <EVENT_ID3>]
  hivm.hir.wait_flag[<PIPE_MTE1>, <PIPE_M>, <EVENT_ID3>]
  hivm.hir.mmadL0 ins(%a, %b, %n, %n, %n, %no, %no, %no : !a, !b, index, index, index, i1, i1, i1)
      outs(%c : !c) // unit
  hivm.hir.set_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID4>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID4>]
  hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : !c) outs(%y : !result) // unit
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  // more
  return
}
