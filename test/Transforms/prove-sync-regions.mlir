// An op touches what its description says, which may be more than the views that it is given.

// RUN: hivm-opt %s --hivm-prove-sync --verify-diagnostics -o /dev/null
// RUN: hivm-opt %s --hivm-insert-sync | hivm-opt --hivm-prove-sync=strict -o /dev/null 2>&1 | FileCheck %s --implicit-check-not="not proved"
// CHECK: proved: @pads_left

!gm = memref<16xf32, #hivm.address_space<gm>>
!ub = memref<16xf32, #hivm.address_space<ub>>
!long = memref<?xf32, #hivm.address_space<gm>>
!part = memref<?xf32, strided<[1]>, #hivm.address_space<gm>>
!room = memref<?xf32, #hivm.address_space<ub>>

// expected-note @below {{to see it}}
func.func @pads_left(%x: !gm) {
  %zero = arith.constant 0.0 : f32
  %c8 = arith.constant 8 : index
  %start = arith.constant 0 : i64
  %next = arith.constant 64 : i64
  %head = hivm.hir.pointer_cast(%start) : !ub
  %tail = hivm.hir.pointer_cast(%next) : !ub
  // expected-note @below {{the earlier access is here}}
  hivm.hir.vbrc ins(%zero : f32) outs(%head : !ub)
  // expected-error @below {{race: MTE2 writes ub[32, 64) that V may still write}}
  hivm.hir.load ins(%x : !gm) outs(%tail : !ub) pad_mode = <PadValue> pad_value = %zero : f32 left_padding_num = %c8 : index
  return
}

// expected-remark @below {{proved: @pads_a_gap}}
func.func @pads_a_gap(%x: !gm) {
  %zero = arith.constant 0.0 : f32
  %c8 = arith.constant 8 : index
  %start = arith.constant 0 : i64
  %next = arith.constant 96 : i64
  %head = hivm.hir.pointer_cast(%start) : !ub
  %tail = hivm.hir.pointer_cast(%next) : !ub
  hivm.hir.vbrc ins(%zero : f32) outs(%head : !ub)
  hivm.hir.load ins(%x : !gm) outs(%tail : !ub) pad_mode = <PadValue> pad_value = %zero : f32 left_padding_num = %c8 : index
  return
}

// expected-note @below {{--arg 1=17}}
func.func @longer_source(%x: !long, %n: index) {
  %zero = arith.constant 0.0 : f32
  %c16 = arith.constant 16 : index
  %start = arith.constant 0 : i64
  %next = arith.constant 64 : i64
  %from = memref.subview %x[0] [%n] [1] : !long to !part
  %to = hivm.hir.pointer_cast(%start) [%c16] : !room
  %beside = hivm.hir.pointer_cast(%next) : !ub
  // expected-note @below {{the earlier access is here}}
  hivm.hir.vbrc ins(%zero : f32) outs(%beside : !ub)
  // expected-error @below {{race: MTE2 writes ub[64, 68) that V may still write}}
  hivm.hir.load ins(%from : !part) outs(%to : !room)
  return
}

// expected-remark @below {{proved: @bounded_source}}
func.func @bounded_source(%x: !long, %n: index) {
  %zero = arith.constant 0.0 : f32
  %c16 = arith.constant 16 : index
  %start = arith.constant 0 : i64
  %next = arith.constant 64 : i64
  %size = arith.minsi %n, %c16 : index
  %from = memref.subview %x[0] [%size] [1] : !long to !part
  %to = hivm.hir.pointer_cast(%start) [%c16] : !room
  %beside = hivm.hir.pointer_cast(%next) : !ub
  hivm.hir.vbrc ins(%zero : f32) outs(%beside : !ub)
  hivm.hir.load ins(%from : !part) outs(%to : !room) pad_mode = <PadValue> pad_value = %zero : f32
  return
}

// The library puts barriers around an atomic store.
// expected-remark @below {{proved: @adds_after_store}}
func.func @adds_after_store(%y: !gm) {
  %a = memref.alloc() : !ub
  hivm.hir.store ins(%a : !ub) outs(%y : !gm)
  hivm.hir.store ins(%a : !ub) outs(%y : !gm) atomic = <add>
  return
}
