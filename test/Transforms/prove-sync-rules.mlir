// The rules of single instructions that a proof can decide.

// RUN: hivm-opt %s --hivm-prove-sync --verify-diagnostics -o /dev/null

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>
!one = memref<1xf32, #hivm.address_space<ub>>
!some = memref<?xf32, #hivm.address_space<ub>>
!far = memref<?xf32, #hivm.address_space<gm>>

// expected-note @below {{to see it}}
func.func @misaligned(%y: !far, %n: index) {
  %address = arith.constant 4 : i64
  %a = hivm.hir.pointer_cast(%address) [%n] : !some
  // expected-error @below {{misaligned: store needs its src to start at a multiple of 32 bytes}}
  hivm.hir.store ins(%a : !some) outs(%y : !far) atomic = <add>
  return
}

// expected-remark @below {{proved: @address_left_to_a_run}}
func.func @address_left_to_a_run(%y: !gm, %address: i64) {
  %a = hivm.hir.pointer_cast(%address) : !ub
  hivm.hir.store ins(%a : !ub) outs(%y : !gm) atomic = <add>
  return
}

// expected-note @below {{to see it}}
func.func @wrong_memory(%x: !gm) {
  %a = memref.alloc() : !ub
  // expected-error @below {{bad-operand: vexp needs its src in ub, but it is in gm}}
  hivm.hir.vexp ins(%x : !gm) outs(%a : !ub)
  return
}

// expected-note @below {{to see it}}
func.func @shifted() {
  %start = arith.constant 0 : i64
  %inside = arith.constant 64 : i64
  %a = hivm.hir.pointer_cast(%start) : !ub
  %b = hivm.hir.pointer_cast(%inside) : !ub
  // expected-error @below {{overlap: vexp writes over part of its source}}
  hivm.hir.vexp ins(%a : !ub) outs(%b : !ub)
  return
}

// expected-remark @below {{proved: @in_place}}
func.func @in_place() {
  %a = memref.alloc() : !ub
  hivm.hir.vexp ins(%a : !ub) outs(%a : !ub)
  return
}

// expected-note @below {{to see it}}
func.func @holds_library_flag() {
  %a = memref.alloc() : !ub
  %sum = memref.alloc() : !one
  // expected-note @below {{the earlier use of the flag is here}}
  hivm.hir.set_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID7>]
  // expected-error @below {{double-set: flag V->S 7 is still set when this op's routine sets it}}
  hivm.hir.vreduce <sum> ins(%a : !ub) outs(%sum : !one) reduce_dims = [0]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID7>]
  return
}

// expected-remark @below {{proved: @library_flag_afterwards}}
func.func @library_flag_afterwards() {
  %a = memref.alloc() : !ub
  %sum = memref.alloc() : !one
  hivm.hir.vreduce <sum> ins(%a : !ub) outs(%sum : !one) reduce_dims = [0]
  hivm.hir.set_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID7>]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID7>]
  return
}
