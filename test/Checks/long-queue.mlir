// RUN: hivm-run %s --arg n=1000 2>&1 | FileCheck %s --check-prefix=SHORT
// RUN: %exits 3 hivm-run %s --arg n=300000 2>&1 | FileCheck %s --check-prefix=LONG
// SHORT: warning: wait-before-set:
// LONG: warning: incomplete: stopped at the limit of 262144 instructions that are queued behind a wait

// n barriers queue up behind a wait whose set comes last.
func.func @queue(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  scf.for %i = %c0 to %n step %c1 {
    hivm.hir.pipe_barrier[<PIPE_MTE3>]
  }
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  return
}
