// RUN: hivm-opt %s --hivm-prove-sync --split-input-file --verify-diagnostics -o /dev/null

// RUN: hivm-opt %examples/double-buffer.mlir --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROVED
// PROVED: remark: proved: @double has no deadlock, flag fault or race in on-chip memory, for any arguments

// RUN: %exits 1 hivm-opt %examples/double-buffer-race.mlir --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=WITNESS
// RUN: %exits 1 hivm-run %examples/double-buffer-race.mlir --block-dim 1 --arg 0=3
// WITNESS: error: race: MTE2 writes ub[4096, 5120) that V may still read{{.*}} runs 3 times
// WITNESS: note: the earlier access is here
// WITNESS: note: to see it: hivm-run FILE --target dav-2201 --block-dim 1 --arg 0=3

// RUN: hivm-opt %examples/double-buffer.mlir --hivm-prove-sync=budget=0 2>&1 | FileCheck %s --check-prefix=BUDGET
// BUDGET: warning: not proved: @double: the kernel has too many states
// BUDGET: note: try: hivm-run FILE {{.*}} --sweep 0=0..40

// expected-remark @below {{proved: @first_and_last}}
func.func @first_and_last(%n: index) attributes {hivm.func_core_type = #hivm.func_core_type<AIV>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %later = arith.cmpi ne, %i, %c0 : index
    scf.if %later {
      hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
    }
    %next = arith.addi %i, %c1 : index
    %more = arith.cmpi slt, %next, %n : index
    scf.if %more {
      hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
    }
  }
  return
}

// -----

// expected-note @below {{--arg 0=1}}
func.func @last_too(%n: index) attributes {hivm.func_core_type = #hivm.func_core_type<AIV>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %later = arith.cmpi ne, %i, %c0 : index
    scf.if %later {
      hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
    }
    // expected-error-re @below {{flag-leak: flag V->MTE2 0 is still set when the kernel ends, when the loop at line {{[0-9]+}} runs once}}
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
  }
  return
}

// -----

// expected-remark @below {{proved: @recurring_condition}}
func.func @recurring_condition(%n: i32) attributes {hivm.func_core_type = #hivm.func_core_type<AIV>} {
  %c7 = arith.constant 7 : i32
  %large = arith.cmpi sgt, %n, %c7 : i32
  scf.if %large {
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
  }
  %small = arith.cmpi sle, %n, %c7 : i32
  scf.if %small {
  } else {
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
  }
  return
}

// -----

// expected-note @below {{--arg 0=7}}
func.func @off_by_one(%n: i32) attributes {hivm.func_core_type = #hivm.func_core_type<AIV>} {
  %c7 = arith.constant 7 : i32
  %large = arith.cmpi sgt, %n, %c7 : i32
  scf.if %large {
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
  }
  %small = arith.cmpi slt, %n, %c7 : i32
  scf.if %small {
  } else {
    // expected-error @below {{deadlock: the wait for flag V->MTE2 0 never ends}}
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
  }
  return
}

// -----

// expected-remark @below {{proved: @toggle_in_memory}}
func.func @toggle_in_memory(%n: index) attributes {hivm.func_core_type = #hivm.func_core_type<AIV>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %toggle = memref.alloca() : memref<i64>
  memref.store %zero, %toggle[] : memref<i64>
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, %zero]
  scf.for %i = %c0 to %n step %c1 {
    %id = memref.load %toggle[] : memref<i64>
    %other = arith.xori %id, %one : i64
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, %other]
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, %id]
    memref.store %other, %toggle[] : memref<i64>
  }
  %last = memref.load %toggle[] : memref<i64>
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, %last]
  return
}

// -----

func.func private @elsewhere()

// expected-note @below {{try: hivm-run FILE}}
func.func @calls_out() attributes {hacc.entry, hivm.func_core_type = #hivm.func_core_type<AIV>} {
  // expected-warning @below {{not proved: @calls_out: @elsewhere has no body, or calls itself}}
  func.call @elsewhere() : () -> ()
  return
}

// -----

// expected-warning @below {{not proved: the module holds no kernel}}
module {}

// -----

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>
!lock = memref<1xi64, #hivm.address_space<gm>>

// Freeing a lock starts with a PIPE_ALL barrier, and taking one does not.
// expected-remark @below {{proved: @frees_lock}}
func.func @frees_lock(%y: !gm, %lock: !lock) {
  %a = memref.alloc() : !ub
  hivm.hir.vexp ins(%a : !ub) outs(%a : !ub)
  hivm.hir.free_lock_var lock_var(%lock : !lock)
  hivm.hir.store ins(%a : !ub) outs(%y : !gm)
  return
}

// expected-note @below {{to see it}}
func.func @takes_lock(%y: !gm, %lock: !lock) {
  %a = memref.alloc() : !ub
  // expected-note @below {{the earlier access is here}}
  hivm.hir.vexp ins(%a : !ub) outs(%a : !ub)
  hivm.hir.sync_block_lock lock_var(%lock : !lock)
  // expected-error @below {{race: MTE3 reads ub}}
  hivm.hir.store ins(%a : !ub) outs(%y : !gm)
  hivm.hir.sync_block_unlock lock_var(%lock : !lock)
  return
}

// -----

// expected-note @below {{try: hivm-run FILE}}
func.func @no_address_space(%x: memref<64xf32>) {
  %a = memref.alloc() : memref<64xf32>
  // expected-warning @below {{not proved: @no_address_space: load has no address space on its dst}}
  hivm.hir.load ins(%x : memref<64xf32>) outs(%a : memref<64xf32>)
  return
}

// expected-remark @below {{proved: @plain_argument}}
func.func @plain_argument(%x: memref<64xf32>) {
  %a = memref.alloc() : memref<64xf32, #hivm.address_space<ub>>
  hivm.hir.load ins(%x : memref<64xf32>) outs(%a : memref<64xf32, #hivm.address_space<ub>>)
  return
}

// -----

// expected-note @below {{try: hivm-run FILE}}
func.func @two_senders_mix_aic() {
  // expected-note @below {{the earlier use of the flag is here}}
  hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_S>] flag = 0
  // expected-warning @below {{cross-core flag 0 may be used by two pipes that are not ordered}}
  hivm.hir.sync_block_set[<CUBE>, <PIPE_MTE2>, <PIPE_S>] flag = 0
  return
}
// expected-warning @below {{not proved: @two_senders_mix_aiv runs with}}
func.func @two_senders_mix_aiv() {
  hivm.hir.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_S>] flag = 0
  hivm.hir.sync_block_wait[<VECTOR>, <PIPE_MTE2>, <PIPE_S>] flag = 0
  return
}

// expected-remark @below {{proved: @ordered_senders_mix_aic}}
func.func @ordered_senders_mix_aic() {
  hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_S>] flag = 0
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.sync_block_set[<CUBE>, <PIPE_MTE2>, <PIPE_S>] flag = 0
  return
}
// expected-remark @below {{proved: @ordered_senders_mix_aiv}}
func.func @ordered_senders_mix_aiv() {
  hivm.hir.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_S>] flag = 0
  hivm.hir.sync_block_wait[<VECTOR>, <PIPE_MTE2>, <PIPE_S>] flag = 0
  return
}

// -----

// expected-note @below {{try: hivm-run FILE}}
func.func @illegal_pair() attributes {hivm.func_core_type = #hivm.func_core_type<AIC>} {
  // expected-warning @below {{the AIC of dav-2201 has no flags from M to MTE3}}
  hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE3>, <EVENT_ID0>]
  return
}
