// Loops that poll, as kernels write them. Block 0 stores a tile and then a signal.

// DEFINE: %{run} = hivm-run %s --block-dim 2 --werror --entry
// RUN: %{run} counts_its_turns --arg silent=0
// RUN: %{run} reads_first
// RUN: %{run} reads_another_word
// RUN: %{run} branches

// RUN: %exits 1 hivm-run %s --entry counts_its_turns --block-dim 2 --arg silent=1 2>&1 | FileCheck %s --check-prefix=NEVER
// NEVER: error: deadlock:

// A loop that ends by its count was not waiting.
// RUN: %exits 1 %{run} gives_up --arg tries=3 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: %exits 1 %{run} gives_up --arg tries=200 2>&1 | FileCheck %s --check-prefix=RACE
// RACE: error: race: S reads signal[0, 4)

// Nor is a long loop that sums what it reads a hang.
// RUN: hivm-run %s --entry sums --arg 'signal=[1]' --werror

// RUN: %exits 3 hivm-run %s --entry wide_signal --block-dim 2 --max-steps 100000 2>&1 | FileCheck %s --check-prefix=WIDE
// WIDE: warning: incomplete: a loop may poll for a write that is strided, or has more than 512 bytes

!global = memref<8xi32, #hivm.address_space<gm>>
!local = memref<8xi32, #hivm.address_space<ub>>

func.func private @is_writer(%tile: !global, %signal: !global, %silent: i1) -> i1 {
  %0 = arith.constant 0 : i64
  %one = arith.constant 1 : i32
  %ones = hivm.hir.pointer_cast(%0) : !local
  %block = hivm.hir.get_block_idx -> i64
  %writes = arith.cmpi eq, %block, %0 : i64
  scf.if %writes {
    hivm.hir.vbrc ins(%one : i32) outs(%ones : !local)
    hivm.hir.pipe_barrier[<PIPE_ALL>]
    hivm.hir.store ins(%ones : !local) outs(%tile : !global)
    hivm.hir.pipe_barrier[<PIPE_ALL>]
    scf.if %silent {
    } else {
      hivm.hir.store ins(%ones : !local) outs(%signal : !global)
    }
  }
  return %writes : i1
}

func.func private @is_unset(%signal: !global) -> i1 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %seen = memref.load %signal[%c0] {disableDCache = 0 : i32} : !global
  %unset = arith.cmpi eq, %seen, %zero : i32
  return %unset : i1
}

func.func private @take(%tile: !global) {
  %0 = arith.constant 0 : i64
  %local = hivm.hir.pointer_cast(%0) : !local
  hivm.hir.load ins(%tile : !global) outs(%local : !local)
  return
}

func.func @counts_its_turns(%tile: !global, %signal: !global, %silent: i1) {
  %one = arith.constant 1 : i32
  %writes = func.call @is_writer(%tile, %signal, %silent) : (!global, !global, i1) -> i1
  scf.if %writes {
  } else {
    scf.while (%turn = %one) : (i32) -> i32 {
      %waits = func.call @is_unset(%signal) : (!global) -> i1
      scf.condition(%waits) %turn : i32
    } do {
    ^bb0(%turn: i32):
      %next = arith.addi %turn, %one : i32
      scf.yield %next : i32
    }
    func.call @take(%tile) : (!global) -> ()
  }
  return
}

func.func @reads_first(%tile: !global, %signal: !global) {
  %false = arith.constant false
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %writes = func.call @is_writer(%tile, %signal, %false) : (!global, !global, i1) -> i1
  scf.if %writes {
  } else {
    %first = func.call @is_unset(%signal) : (!global) -> i1
    scf.while (%waits = %first) : (i1) -> () {
      scf.condition(%waits)
    } do {
      %seen = memref.load %signal[%c0] {disableDCache = 0 : i32} : !global
      %unset = arith.cmpi eq, %seen, %zero : i32
      scf.yield %unset : i1
    }
    func.call @take(%tile) : (!global) -> ()
  }
  return
}

func.func @reads_another_word(%tile: !global, %signal: !global, %other: !global) {
  %false = arith.constant false
  %c0 = arith.constant 0 : index
  %writes = func.call @is_writer(%tile, %signal, %false) : (!global, !global, i1) -> i1
  scf.if %writes {
  } else {
    scf.while : () -> () {
      %unused = memref.load %other[%c0] : !global
      %waits = func.call @is_unset(%signal) : (!global) -> i1
      scf.condition(%waits)
    } do {
      scf.yield
    }
    func.call @take(%tile) : (!global) -> ()
  }
  return
}

func.func @branches(%tile: !global, %signal: !global) {
  %false = arith.constant false
  %writes = func.call @is_writer(%tile, %signal, %false) : (!global, !global, i1) -> i1
  cf.cond_br %writes, ^end, ^poll
^poll:
  %waits = func.call @is_unset(%signal) : (!global) -> i1
  cf.cond_br %waits, ^poll, ^take
^take:
  func.call @take(%tile) : (!global) -> ()
  cf.br ^end
^end:
  return
}

func.func @gives_up(%tile: !global, %signal: !global, %tries: index) {
  %false = arith.constant false
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %writes = func.call @is_writer(%tile, %signal, %false) : (!global, !global, i1) -> i1
  scf.if %writes {
  } else {
    scf.for %i = %c0 to %tries step %c1 {
      %unset = func.call @is_unset(%signal) : (!global) -> i1
      scf.if %unset {
        hivm.hir.pipe_barrier[<PIPE_ALL>]
      }
    }
  }
  return
}

func.func @sums(%signal: !global) {
  %0 = arith.constant 0 : i64
  %32 = arith.constant 32 : i64
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %goal = arith.constant 20000 : i32
  %sum = hivm.hir.pointer_cast(%0) : !local
  %step = hivm.hir.pointer_cast(%32) : !local
  hivm.hir.vbrc ins(%zero : i32) outs(%sum : !local)
  scf.while : () -> () {
    hivm.hir.pipe_barrier[<PIPE_ALL>]
    hivm.hir.load ins(%signal : !global) outs(%step : !local)
    hivm.hir.pipe_barrier[<PIPE_ALL>]
    hivm.hir.vadd ins(%sum, %step : !local, !local) outs(%sum : !local)
    hivm.hir.pipe_barrier[<PIPE_ALL>]
    %reached = memref.load %sum[%c0] : !local
    %more = arith.cmpi slt, %reached, %goal : i32
    scf.condition(%more)
  } do {
    scf.yield
  }
  return
}

!wide = memref<256xi32, #hivm.address_space<gm>>
func.func @wide_signal(%signal: !wide) {
  %0 = arith.constant 0 : i64
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %block = hivm.hir.get_block_idx -> i64
  %writes = arith.cmpi eq, %block, %0 : i64
  scf.if %writes {
    %ones = hivm.hir.pointer_cast(%0) : memref<256xi32, #hivm.address_space<ub>>
    hivm.hir.vbrc ins(%one : i32) outs(%ones : memref<256xi32, #hivm.address_space<ub>>)
    hivm.hir.pipe_barrier[<PIPE_ALL>]
    hivm.hir.store ins(%ones : memref<256xi32, #hivm.address_space<ub>>) outs(%signal : !wide)
  } else {
    scf.while : () -> () {
      %seen = memref.load %signal[%c0] {disableDCache = 0 : i32} : !wide
      %waits = arith.cmpi ne, %seen, %one : i32
      scf.condition(%waits)
    } do {
      scf.yield
    }
  }
  return
}
