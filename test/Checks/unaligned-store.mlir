// RUN: %exits 1 hivm-run %s --entry faulty --block-dim 2 --werror 2>&1 | FileCheck %s
// RUN: hivm-run %s --entry fixed --block-dim 2 --werror
// CHECK: warning: cache-line-sharing: MTE3 writes in z[0, 64), a cache line that another core stores to, so one write-back may undo the other

// The part of a store before the first 32-byte boundary of UB goes through the scalar cache, so two blocks share a line.
!g = memref<16xf32, #hivm.address_space<gm>>
!w = memref<16xf32, #hivm.address_space<ub>>
!u = memref<3xf32, #hivm.address_space<ub>>
!p = memref<3xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
func.func @faulty(%z: !g) {
  %all_at = arith.constant 0 : i64
  %all = hivm.hir.pointer_cast(%all_at) : !w
  %a_at = arith.constant 12 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %one = arith.constant 1.0 : f32
  %block = hivm.hir.get_block_idx -> i64
  %i = arith.index_cast %block : i64 to index
  %3 = arith.constant 3 : index
  %first = arith.muli %i, %3 : index
  %part = memref.subview %z[%first] [3] [1] : !g to !p
  hivm.hir.vbrc ins(%one : f32) outs(%all : !w)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%a : !u) outs(%part : !p)
  return
}
func.func @fixed(%z: !g) {
  %all_at = arith.constant 0 : i64
  %all = hivm.hir.pointer_cast(%all_at) : !w
  %a_at = arith.constant 32 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %one = arith.constant 1.0 : f32
  %block = hivm.hir.get_block_idx -> i64
  %i = arith.index_cast %block : i64 to index
  %3 = arith.constant 3 : index
  %first = arith.muli %i, %3 : index
  %part = memref.subview %z[%first] [3] [1] : !g to !p
  hivm.hir.vbrc ins(%one : f32) outs(%all : !w)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%a : !u) outs(%part : !p)
  return
}
