// No pass takes sync out of what is marked, even after another pass has inlined its scope.

// RUN: hivm-opt %s --hivm-prune-sync | FileCheck %s
// RUN: hivm-opt %s --hivm-insert-sync | hivm-opt --hivm-prune-sync | FileCheck %s
// RUN: hivm-opt %s --hivm-strip-sync | FileCheck %s
// RUN: hivm-opt %s --hivm-split-cores --hivm-strip-sync | FileCheck %s

// CHECK-LABEL: @whole
// CHECK-NEXT:  set_flag
// CHECK-NEXT:  wait_flag
func.func @whole() attributes {hivm.disable_auto_sync} {
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  return
}

// CHECK-LABEL: @part
// CHECK-NOT:   pipe_barrier[<PIPE_MTE2>]
// CHECK:       pipe_barrier[<PIPE_V>]
// CHECK-NEXT:  set_flag[<PIPE_V>, <PIPE_MTE3>
// CHECK:       wait_flag[<PIPE_V>, <PIPE_MTE3>
func.func @part() {
  hivm.hir.pipe_barrier[<PIPE_MTE2>]
  scope.scope : () -> () {
    hivm.hir.pipe_barrier[<PIPE_V>]
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    scope.return
  } {hivm.disable_auto_sync}
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  return
}
