// Products share the halves of L0 and the bias table, which no operand names.

// RUN: hivm-opt %s --hivm-prove-sync --verify-diagnostics -o /dev/null
// RUN: hivm-opt %s --hivm-insert-sync | hivm-opt --hivm-prove-sync -o /dev/null 2>&1 | FileCheck %s --implicit-check-not="not proved"
// CHECK: proved: @other_flags

!l1 = memref<1x1x16x16xf16, #hivm.address_space<cbuf>>
!bias = memref<1x16xf32, #hivm.address_space<cbuf>>
!l0c = memref<1x1x16x16xf32, #hivm.address_space<cc>>

// expected-note @below {{try: hivm-run}}
func.func @other_flags(%a: !l1, %bias: !bias, %c: !l0c, %d: !l0c) {
  %n = arith.constant 16 : index
  %true = arith.constant true
  %none = arith.constant -1 : i64
  %0 = arith.constant 0 : i64
  %1 = arith.constant 1 : i64
  %2 = arith.constant 2 : i64
  %3 = arith.constant 3 : i64
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID2>]
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID3>]
  // expected-note @below {{the earlier access is here}}
  hivm.hir.mmadL1 ins(%a, %a, %true, %n, %n, %n : !l1, !l1, i1, index, index, index)
      outs(%c : !l0c) sync_related_args(%none, %none, %none, %none, %0, %0, %1 : i64, i64, i64, i64, i64, i64, i64)
  // expected-warning @below {{MTE1 may write ca that M may still read}}
  hivm.hir.mmadL1 ins(%a, %a, %true, %n, %n, %n : !l1, !l1, i1, index, index, index)
      outs(%d : !l0c) sync_related_args(%none, %none, %none, %none, %0, %2, %3 : i64, i64, i64, i64, i64, i64, i64)
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID2>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID3>]
  return
}

// expected-remark @below {{proved: @same_flags}}
func.func @same_flags(%a: !l1, %bias: !bias, %c: !l0c, %d: !l0c) {
  %n = arith.constant 16 : index
  %true = arith.constant true
  %none = arith.constant -1 : i64
  %0 = arith.constant 0 : i64
  %1 = arith.constant 1 : i64
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
  hivm.hir.mmadL1 ins(%a, %a, %true, %n, %n, %n : !l1, !l1, i1, index, index, index)
      outs(%c : !l0c) sync_related_args(%none, %none, %none, %none, %0, %0, %1 : i64, i64, i64, i64, i64, i64, i64)
  hivm.hir.mmadL1 ins(%a, %a, %true, %n, %n, %n : !l1, !l1, i1, index, index, index)
      outs(%d : !l0c) sync_related_args(%none, %none, %none, %none, %0, %0, %1 : i64, i64, i64, i64, i64, i64, i64)
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
  return
}

// expected-note @below {{try: hivm-run}}
func.func @two_biases(%a: !l1, %bias: !bias, %c: !l0c, %d: !l0c) {
  %n = arith.constant 16 : index
  %true = arith.constant true
  %none = arith.constant -1 : i64
  %0 = arith.constant 0 : i64
  %1 = arith.constant 1 : i64
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
  // expected-note @below {{the earlier access is here}}
  hivm.hir.mmadL1 ins(%a, %a, %true, %n, %n, %n, %bias : !l1, !l1, i1, index, index, index, !bias)
      outs(%c : !l0c) sync_related_args(%none, %none, %none, %none, %0, %0, %1 : i64, i64, i64, i64, i64, i64, i64)
  // expected-warning @below {{MTE1 may write biasbuf}}
  hivm.hir.mmadL1 ins(%a, %a, %true, %n, %n, %n, %bias : !l1, !l1, i1, index, index, index, !bias)
      outs(%d : !l0c) sync_related_args(%none, %none, %none, %none, %0, %0, %1 : i64, i64, i64, i64, i64, i64, i64)
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
  return
}

// A product that primes its own flags waits for the one before it.
// expected-remark @below {{proved: @own_flags}}
func.func @own_flags(%a: !l1, %bias: !bias, %c: !l0c, %d: !l0c) {
  %n = arith.constant 16 : index
  %true = arith.constant true
  hivm.hir.mmadL1 ins(%a, %a, %true, %n, %n, %n, %bias : !l1, !l1, i1, index, index, index, !bias)
      outs(%c : !l0c)
  hivm.hir.mmadL1 ins(%a, %a, %true, %n, %n, %n, %bias : !l1, !l1, i1, index, index, index, !bias)
      outs(%d : !l0c)
  return
}

// expected-remark-re @below {{proved: @size_from_data {{.*}} the tiles of its products and layout transfers lie within their operands}}
func.func @size_from_data(%x: memref<16x16xf16, #hivm.address_space<gm>>, %c: !l0c, %size: f32) {
  %true = arith.constant true
  %start = arith.constant 0 : i64
  %next = arith.constant 512 : i64
  %a = hivm.hir.pointer_cast(%start) : !l1
  %b = hivm.hir.pointer_cast(%next) : !l1
  %whole = arith.fptosi %size : f32 to i32
  %n = arith.index_cast %whole : i32 to index
  hivm.hir.nd2nz {dst_continuous} ins(%x : memref<16x16xf16, #hivm.address_space<gm>>) outs(%b : !l1)
  hivm.hir.mmadL1 ins(%a, %a, %true, %n, %n, %n : !l1, !l1, i1, index, index, index)
      outs(%c : !l0c)
  return
}
