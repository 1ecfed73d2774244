// RUN: hivm-opt %s --hivm-prove-sync -o /dev/null 2>&1 | FileCheck %s

!gm = memref<64xi32, #hivm.address_space<gm>>
!ub = memref<64xi32, #hivm.address_space<ub>>

// CHECK: proved: @wide_sum {{.*}} for any arguments, if its 64-bit sums do not overflow{{$}}
func.func @wide_sum(%n: i64) {
  %one = arith.constant 1 : i64
  %next = arith.addi %n, %one : i64
  %grows = arith.cmpi sgt, %next, %n : i64
  scf.if %grows {
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  }
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  return
}

// CHECK: proved: @widened_sum {{.*}} for any arguments{{$}}
func.func @widened_sum(%narrow: i32) {
  %one = arith.constant 1 : i64
  %n = arith.extsi %narrow : i32 to i64
  %next = arith.addi %n, %one : i64
  %grows = arith.cmpi sgt, %next, %n : i64
  scf.if %grows {
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  }
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  return
}

// CHECK: proved: @counter_steps_over {{.*}}, if its 32-bit sums do not overflow{{$}}
func.func @counter_steps_over(%n: i32) {
  %c0 = arith.constant 0 : i32
  %c64 = arith.constant 64 : i32
  scf.for %i = %c0 to %n step %c64 : i32 {
    hivm.hir.pipe_barrier[<PIPE_V>]
  }
  return
}

// CHECK: proved: @all_blocks {{.*}}, if it is launched on at most 48 blocks and its doubtful sync works{{$}}
func.func @all_blocks() attributes {hivm.func_core_type = #hivm.func_core_type<AIV>} {
  hivm.hir.sync_block[<ALL_VECTOR>, 1 : i64] tvector_pipe = <PIPE_ALL>
  return
}

// CHECK: proved: @copies {{.*}} for any arguments; nor a race in global memory, if its arguments do not alias and its blocks do not race each other{{$}}
func.func @copies(%x: !gm, %y: !gm) {
  %a = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%a : !ub)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%a : !ub) outs(%y : !gm)
  return
}

// CHECK: proved: @reads_twice {{.*}} for any arguments, if its arguments do not alias;
func.func @reads_twice(%x: !gm, %y: !gm) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %first = memref.load %x[%c0] : !gm
  %sets = arith.cmpi eq, %first, %zero : i32
  scf.if %sets {
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  }
  memref.store %zero, %y[%c0] : !gm
  %second = memref.load %x[%c0] : !gm
  %waits = arith.cmpi eq, %second, %zero : i32
  scf.if %waits {
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  }
  return
}
