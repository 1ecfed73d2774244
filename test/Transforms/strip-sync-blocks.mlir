// RUN: hivm-opt %s --hivm-strip-sync --verify-diagnostics | FileCheck %s
// RUN: hivm-opt %s --hivm-strip-sync=cross-core -o /dev/null 2>&1 | FileCheck %s --check-prefix=LOST
// LOST: warning: @one_pipe loses its cross-core sync

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>
!word = memref<1xi32, #hivm.address_space<gm>>

// Only the barrier makes the load wait for the other blocks.
// CHECK-LABEL: @one_pipe
// CHECK:       sync_block
// CHECK-NEXT:  pipe_barrier[<PIPE_ALL>]
func.func @one_pipe(%mine: !gm, %theirs: !gm) {
  %a = memref.alloc() : !ub
  hivm.hir.store ins(%a : !ub) outs(%mine : !gm)
  // expected-warning @below {{not stripped: @one_pipe orders its blocks}}
  hivm.hir.sync_block[<ALL_VECTOR>, 2] tvector_pipe = <PIPE_MTE3>
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.load ins(%theirs : !gm) outs(%a : !ub)
  return
}

// CHECK-LABEL: @every_pipe
// CHECK:       sync_block
// CHECK-NEXT:  hivm.hir.load
func.func @every_pipe(%mine: !gm, %theirs: !gm) {
  %a = memref.alloc() : !ub
  hivm.hir.store ins(%a : !ub) outs(%mine : !gm)
  hivm.hir.sync_block[<ALL_VECTOR>, 2] tvector_pipe = <PIPE_ALL>
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.load ins(%theirs : !gm) outs(%a : !ub)
  return
}

// CHECK-LABEL: @expanded
// CHECK:       hivm.hir.store
// CHECK-NEXT:  pipe_barrier[<PIPE_ALL>]
// CHECK-NEXT:  sync_block_set
func.func @expanded(%mine: !gm) {
  %a = memref.alloc() : !ub
  hivm.hir.store ins(%a : !ub) outs(%mine : !gm)
  hivm.hir.pipe_barrier[<PIPE_MTE3>]
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.sync_block_set[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 2 sync_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>
  hivm.hir.sync_block_wait[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 2
  return
}

// CHECK-LABEL: @polls
// CHECK:       pipe_barrier[<PIPE_ALL>]
func.func @polls(%mine: !gm, %done: !word, %ready: !word) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %a = memref.alloc() : !ub
  hivm.hir.store ins(%a : !ub) outs(%mine : !gm)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  memref.store %one, %done[%c0] : !word
  scf.while : () -> () {
    // expected-warning @below {{not stripped: @polls orders its blocks}}
    %seen = memref.load %ready[%c0] : !word
    %waits = arith.cmpi ne, %seen, %one : i32
    scf.condition(%waits)
  } do {
    scf.yield
  }
  return
}
