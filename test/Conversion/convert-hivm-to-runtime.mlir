// RUN: hivm-opt %s --convert-hivm-to-runtime | FileCheck %s
// RUN: hivm-opt %s --hivm-lower-to-llvm | FileCheck %s --check-prefix=LLVM \
// RUN:   --implicit-check-not=arith. --implicit-check-not=func.call

!global = memref<64xf32, #hivm.address_space<gm>>
!local = memref<64xf32, #hivm.address_space<ub>>

// Only the argument's handle and base are left to pass at run time.
// CHECK: module @copy
// CHECK-SAME: "0: hivm.hir.load on MTE2, src = [?, ?, 0, 64, 1], dst = [6, 256, 0, 64, 1]"
// CHECK: func.func @aiv(%{{.*}}: !llvm.ptr)
// CHECK-COUNT-2: llvm.store
// CHECK-NEXT: call @hivm_rt_issue(%c0_i64,
// CHECK-NEXT: call @hivm_rt_set_flag(%c1_i64, %c4_i64, %c1_i64, %c7_i64)
// CHECK-NEXT: call @hivm_rt_wait_flag(%c2_i64, %c4_i64, %c1_i64, %c7_i64)
// LLVM: llvm.func @aiv
// LLVM: llvm.call @hivm_rt_issue
func.func @copy(%x: !global) {
  %address = arith.constant 256 : i64
  %tile = hivm.hir.pointer_cast(%address) : !local
  hivm.hir.load ins(%x : !global) outs(%tile : !local)
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID7>]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID7>]
  return
}

// CHECK: module @barrier
// CHECK: func.func @aic
// CHECK: call @hivm_rt_pipe_barrier
// CHECK-NEXT: call @hivm_rt_cross_set
// CHECK-NEXT: call @hivm_rt_cross_wait
func.func @barrier() attributes {hivm.func_core_type = #hivm.func_core_type<AIC>} {
  hivm.hir.sync_block[<ALL_CUBE>, 3 : i16] tcube_pipe = <PIPE_ALL>
  return
}
