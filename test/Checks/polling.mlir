// One block stores a tile and then raises a signal, for which the others wait before they load it.

// Whether the writer runs first or last, the readers are ordered after it.
// RUN: hivm-run %s --entry by_scalar --block-dim 3 --arg writer=0 --arg wanted=1 --arg fenced=1 --werror
// RUN: hivm-run %s --entry by_scalar --block-dim 3 --arg writer=2 --arg wanted=1 --arg fenced=1 --werror
// RUN: hivm-run %s --entry by_scalar --block-dim 3 --arg writer=2 --arg wanted=1 --arg fenced=1 --werror --no-data
// RUN: hivm-run %s --entry by_load --block-dim 3 --arg writer=0 --werror
// RUN: hivm-run %s --entry by_load --block-dim 3 --arg writer=2 --werror

// A signal that may overtake the tile orders nothing.
// RUN: %exits 1 hivm-run %s --entry by_scalar --block-dim 2 --arg writer=0 --arg wanted=1 --arg fenced=0 2>&1 | FileCheck %s --check-prefix=EARLY
// RUN: %exits 1 hivm-run %s --entry by_scalar --block-dim 2 --arg writer=1 --arg wanted=1 --arg fenced=0 2>&1 | FileCheck %s --check-prefix=EARLY
// EARLY: error: race: MTE2 reads tile[0, 32)

// Nobody writes, or not the value that is awaited.
// RUN: %exits 1 hivm-run %s --entry by_scalar --block-dim 2 --arg writer=2 --arg wanted=1 --arg fenced=1 2>&1 | FileCheck %s --check-prefix=NEVER
// RUN: %exits 1 hivm-run %s --entry by_scalar --block-dim 2 --arg writer=0 --arg wanted=2 --arg fenced=1 2>&1 | FileCheck %s --check-prefix=NEVER
// NEVER: error: deadlock: {{.*}}signal[0, 4)

// A reader that keeps the line in its cache may never see the write.
// RUN: sed 's/ {disableDCache = 0 : i32}//' %s | hivm-run - --entry by_scalar --block-dim 2 --arg writer=0 --arg wanted=1 --arg fenced=1 2>&1 | FileCheck %s --check-prefix=CACHED
// CACHED: warning: cache-line-sharing: S reads in signal[0, 64), which this core may still hold

// Either of two writes could end the wait, and one run shows only one pairing.
// RUN: %exits 3 hivm-run %s --entry two_signals --block-dim 2 --arg second=2 2>&1 | FileCheck %s --check-prefix=TWO
// TWO: warning: ambiguous-pairing: this loop has ended, and a later write to signal[0, 4) could have ended it too
// A write of the same value ends no wait that the first has not.
// RUN: hivm-run %s --entry two_signals --block-dim 2 --arg second=1 --werror

!global = memref<8xi32, #hivm.address_space<gm>>
!local = memref<8xi32, #hivm.address_space<ub>>

func.func private @store_ones(%to: !global) {
  %0 = arith.constant 0 : i64
  %one = arith.constant 1 : i32
  %ones = hivm.hir.pointer_cast(%0) : !local
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.vbrc ins(%one : i32) outs(%ones : !local)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%ones : !local) outs(%to : !global)
  return
}

func.func private @await(%signal: !global, %wanted: i32) {
  %c0 = arith.constant 0 : index
  scf.while : () -> () {
    %seen = memref.load %signal[%c0] {disableDCache = 0 : i32} : !global
    %waits = arith.cmpi ne, %seen, %wanted : i32
    scf.condition(%waits)
  } do {
    scf.yield
  }
  return
}

func.func @by_scalar(%tile: !global, %signal: !global, %writer: i64, %wanted: i32, %fenced: i1) {
  %0 = arith.constant 0 : i64
  %local = hivm.hir.pointer_cast(%0) : !local
  %block = hivm.hir.get_block_idx -> i64
  %writes = arith.cmpi eq, %block, %writer : i64
  scf.if %writes {
    func.call @store_ones(%tile) : (!global) -> ()
    scf.if %fenced {
      hivm.hir.pipe_barrier[<PIPE_MTE3>]
    }
    hivm.hir.store ins(%local : !local) outs(%signal : !global)
  } else {
    func.call @await(%signal, %wanted) : (!global, i32) -> ()
    hivm.hir.load ins(%tile : !global) outs(%local : !local)
  }
  return
}

func.func @by_load(%tile: !global, %signal: !global, %writer: i64) {
  %0 = arith.constant 0 : i64
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %local = hivm.hir.pointer_cast(%0) : !local
  %block = hivm.hir.get_block_idx -> i64
  %writes = arith.cmpi eq, %block, %writer : i64
  scf.if %writes {
    func.call @store_ones(%tile) : (!global) -> ()
    func.call @store_ones(%signal) : (!global) -> ()
  } else {
    scf.while : () -> () {
      hivm.hir.load ins(%signal : !global) outs(%local : !local)
      hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_S>, <EVENT_ID0>]
      hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_S>, <EVENT_ID0>]
      %seen = memref.load %local[%c0] : !local
      hivm.hir.set_flag[<PIPE_S>, <PIPE_MTE2>, <EVENT_ID0>]
      hivm.hir.wait_flag[<PIPE_S>, <PIPE_MTE2>, <EVENT_ID0>]
      %waits = arith.cmpi eq, %seen, %zero : i32
      scf.condition(%waits)
    } do {
      scf.yield
    }
    hivm.hir.load ins(%tile : !global) outs(%local : !local)
  }
  return
}

func.func @two_signals(%signal: !global, %second: i32) {
  %0 = arith.constant 0 : i64
  %one = arith.constant 1 : i32
  %block = hivm.hir.get_block_idx -> i64
  %writes = arith.cmpi eq, %block, %0 : i64
  scf.if %writes {
    func.call @store_ones(%signal) : (!global) -> ()
    %local = hivm.hir.pointer_cast(%0) : !local
    hivm.hir.pipe_barrier[<PIPE_ALL>]
    hivm.hir.vbrc ins(%second : i32) outs(%local : !local)
    hivm.hir.pipe_barrier[<PIPE_ALL>]
    hivm.hir.store ins(%local : !local) outs(%signal : !global)
  } else {
    func.call @await(%signal, %one) : (!global, i32) -> ()
  }
  return
}
