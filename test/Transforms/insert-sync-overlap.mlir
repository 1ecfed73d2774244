// Inserted sync lets the pipes work at the same time.

// RUN: hivm-opt %s --hivm-insert-sync --hivm-prune-sync --verify-diagnostics -o %t.mlir
// RUN: hivm-run %t.mlir --arg 0=64 --latency-scale 0 --werror --json %t.json
// RUN: %python %S/Inputs/overlaps.py %t.json MTE2 V

// RUN: hivm-opt %examples/prefetch.mlir --hivm-strip-sync --hivm-insert-sync -o %t.prefetch.mlir
// RUN: hivm-opt %t.prefetch.mlir --hivm-prove-sync 2>&1 | FileCheck %s
// RUN: hivm-run %t.prefetch.mlir --arg 0=64 --latency-scale 0 --werror --json %t.json
// RUN: %python %S/Inputs/overlaps.py %t.json MTE2 MTE3
// RUN: hivm-run %examples/prefetch.mlir --arg 0=64 --latency-scale 0 --werror --json %t.json
// RUN: not %python %S/Inputs/overlaps.py %t.json MTE2 MTE3

// The three slots take at most three ids a pair, and the only full barrier is the last op.
// CHECK:     remark: proved
// CHECK-NOT: {{EVENT_ID[3-7]|PIPE_ALL}}
// CHECK:     pipe_barrier[<PIPE_ALL>]
// CHECK-NEXT: return

!gm = memref<?xf32, #hivm.address_space<gm>>
!tile = memref<4096xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!ub = memref<4096xf32, #hivm.address_space<ub>>

func.func @ping_pong(%n: index, %x: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %size = arith.constant 4096 : index
  %first = arith.constant 0 : i64
  %second = arith.constant 16384 : i64
  %ping = hivm.hir.pointer_cast(%first) : !ub
  %pong = hivm.hir.pointer_cast(%second) : !ub
  scf.for %k = %c0 to %n step %c1 {
    %start = arith.muli %k, %size : index
    %from = memref.subview %x[%start] [4096] [1] : !gm to !tile
    %parity = arith.remsi %k, %c2 : index
    %even = arith.cmpi eq, %parity, %c0 : index
    scf.if %even {
      hivm.hir.load ins(%from : !tile) outs(%ping : !ub)
      hivm.hir.vexp ins(%ping : !ub) outs(%ping : !ub)
    }
    %odd = arith.cmpi eq, %parity, %c1 : index
    scf.if %odd {
      hivm.hir.load ins(%from : !tile) outs(%pong : !ub)
      hivm.hir.vexp ins(%pong : !ub) outs(%pong : !ub)
    }
  }
  return
}
