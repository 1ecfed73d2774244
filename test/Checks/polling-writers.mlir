// Blocks 0 and 1 each store a tile and a signal. A poll is ordered only after the writes it needs.

// It copies both signals and tests one.
// DEFINE: %{run} = hivm-run %s --block-dim 3 --werror --entry
// RUN: %{run} one_of_a_row --arg tested=0 --arg taken=0
// RUN: %{run} one_of_a_row --arg tested=8 --arg taken=8
// RUN: %exits 1 %{run} one_of_a_row --arg tested=8 --arg taken=0 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: %exits 1 %{run} one_of_a_row --arg tested=0 --arg taken=8 2>&1 | FileCheck %s --check-prefix=RACE
// RACE: error: race: MTE2 reads tiles[

// It waits for a sum of 2. If block 1 adds 2, that alone is enough.
// RUN: %{run} counter --arg extra=0
// RUN: %exits 3 hivm-run %s --block-dim 3 --entry counter --arg extra=1 2>&1 | FileCheck %s --check-prefix=UNEQUAL
// UNEQUAL: warning: ambiguous-pairing: this loop has ended, and another choice among the unequal adds

#gm = #hivm.address_space<gm>
#ub = #hivm.address_space<ub>
!two = memref<16xi32, #gm>
!part = memref<8xi32, strided<[1], offset: ?>, #gm>
!local = memref<8xi32, #ub>

func.func private @store_own(%value: i32, %to: !two) {
  %0 = arith.constant 0 : i64
  %c8 = arith.constant 8 : index
  %block = hivm.hir.get_block_idx -> i64
  %index = arith.index_cast %block : i64 to index
  %first = arith.muli %index, %c8 : index
  %own = memref.subview %to[%first] [8] [1] : !two to !part
  %values = hivm.hir.pointer_cast(%0) : !local
  hivm.hir.vbrc ins(%value : i32) outs(%values : !local)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%values : !local) outs(%own : !part)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  return
}

func.func private @take(%tiles: !two, %first: index) {
  %0 = arith.constant 0 : i64
  %local = hivm.hir.pointer_cast(%0) : !local
  %tile = memref.subview %tiles[%first] [8] [1] : !two to !part
  hivm.hir.load ins(%tile : !part) outs(%local : !local)
  return
}

func.func @one_of_a_row(%tiles: !two, %signals: !two, %tested: index, %taken: index) {
  %2 = arith.constant 2 : i64
  %64 = arith.constant 64 : i64
  %one = arith.constant 1 : i32
  %block = hivm.hir.get_block_idx -> i64
  %reads = arith.cmpi eq, %block, %2 : i64
  scf.if %reads {
    %row = hivm.hir.pointer_cast(%64) : memref<16xi32, #ub>
    scf.while : () -> () {
      hivm.hir.load ins(%signals : !two) outs(%row : memref<16xi32, #ub>)
      hivm.hir.pipe_barrier[<PIPE_ALL>]
      %seen = memref.load %row[%tested] : memref<16xi32, #ub>
      hivm.hir.pipe_barrier[<PIPE_ALL>]
      %waits = arith.cmpi ne, %seen, %one : i32
      scf.condition(%waits)
    } do {
      scf.yield
    }
    func.call @take(%tiles, %taken) : (!two, index) -> ()
  } else {
    func.call @store_own(%one, %tiles) : (i32, !two) -> ()
    func.call @store_own(%one, %signals) : (i32, !two) -> ()
  }
  return
}

func.func @counter(%tiles: !two, %sum: memref<8xi32, #gm>, %extra: i32) {
  %0 = arith.constant 0 : i64
  %2 = arith.constant 2 : i64
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %block = hivm.hir.get_block_idx -> i64
  %reads = arith.cmpi eq, %block, %2 : i64
  scf.if %reads {
    scf.while : () -> () {
      %seen = memref.load %sum[%c0] {disableDCache = 0 : i32} : memref<8xi32, #gm>
      %waits = arith.cmpi slt, %seen, %two : i32
      scf.condition(%waits)
    } do {
      scf.yield
    }
    func.call @take(%tiles, %c0) : (!two, index) -> ()
  } else {
    %index = arith.trunci %block : i64 to i32
    %more = arith.muli %index, %extra : i32
    %weight = arith.addi %one, %more : i32
    func.call @store_own(%weight, %tiles) : (i32, !two) -> ()
    %values = hivm.hir.pointer_cast(%0) : !local
    hivm.hir.store ins(%values : !local) outs(%sum : memref<8xi32, #gm>) atomic = <add>
  }
  return
}
