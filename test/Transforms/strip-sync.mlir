// RUN: hivm-opt %s --hivm-strip-sync | FileCheck %s --check-prefixes=CHECK,LOCAL
// RUN: hivm-opt %s --hivm-strip-sync=cross-core | FileCheck %s

!l1 = memref<1x1x16x16xf16, #hivm.address_space<cbuf>>
!l0c = memref<1x1x16x16xf32, #hivm.address_space<cc>>

// CHECK-LABEL: @kernel
// CHECK-NEXT:    arith.constant 42
// LOCAL-NEXT:    arith.constant 5
// CHECK-NEXT:    hivm.hir.mmadL1 ins({{.*}}) outs({{.*}}<cc>>){{$}}
// LOCAL-NEXT:    sync_block_set
// LOCAL-NEXT:    sync_block[<ALL_CUBE>]
// CHECK-NEXT:    return
func.func @kernel(%a: !l1, %c: !l0c, %first: i1, %n: index) {
  %unrelated = arith.constant 42 : i64
  %flag = arith.constant 5 : i64
  %none = arith.constant -1 : i64
  %two = arith.constant 2 : index
  %slot = arith.remsi %n, %two : index
  %id = arith.index_cast %slot : index to i64
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE1>, %id]
  hivm.hir.mmadL1 ins(%a, %a, %first, %n, %n, %n : !l1, !l1, i1, index, index, index)
      outs(%c : !l0c)
      sync_related_args(%id, %none, %none, %none, %none, %none, %none
                        : i64, i64, i64, i64, i64, i64, i64)
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
  hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_S>] flag = %flag
  hivm.hir.sync_block[<ALL_CUBE>] tcube_pipe = <PIPE_ALL>
  hivm.hir.sync_block[<BARRIER_CUBE>]
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  return
}
