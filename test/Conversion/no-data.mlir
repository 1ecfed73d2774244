// Without data, what a branch depends on is still computed, through memory and through vector ops.
// The wait runs, and hangs, only if x[0] + x[0] is 6.
// RUN: %exits 1 hivm-run %s --no-data --arg x=[3] 2>&1 | FileCheck %s
// RUN: hivm-run %s --no-data --arg x=[2] --werror | FileCheck %s --check-prefix=CLEAN
// CHECK: error: deadlock
// CLEAN: 1 sync op never ran

!global = memref<8xi32, #hivm.address_space<gm>>
!local = memref<8xi32, #hivm.address_space<ub>>

func.func @branch_on_data(%x: !global) {
  %c0 = arith.constant 0 : index
  %six = arith.constant 6 : i32
  %at0 = arith.constant 0 : i64
  %at32 = arith.constant 32 : i64
  %in = hivm.hir.pointer_cast(%at0) : !local
  %sum = hivm.hir.pointer_cast(%at32) : !local
  hivm.hir.load ins(%x : !global) outs(%in : !local)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.vadd ins(%in, %in : !local, !local) outs(%sum : !local)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  %value = memref.load %sum[%c0] : !local
  %hangs = arith.cmpi eq, %value, %six : i32
  scf.if %hangs {
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID0>]
  }
  return
}
