// RUN: hivm-run %s --werror
// RUN: sed '/^  hivm.hir.dcci/d' %s | hivm-run - 2>&1 | FileCheck %s
// CHECK: warning: state-leak: this scalar store to Y[0, 64) is still in the core's cache when the kernel ends
// CHECK: note: add dcci after this store

// After hw-native-sys/PTOAS issue 696
#gm = #hivm.address_space<gm>
func.func @scalar_result_never_flushed(%Y: memref<16xi32, #gm>) attributes {hacc.entry, hivm.func_core_type = #hivm.func_core_type<AIV>} {
  %c0 = arith.constant 0 : index
  %count = arith.constant 42 : i32
  memref.store %count, %Y[%c0] : memref<16xi32, #gm>
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.dcci(<all_cache_lines>, <out>, %Y : memref<16xi32, #gm>)
  return
}
