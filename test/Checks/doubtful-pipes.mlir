// RUN: hivm-run %s 2>&1 | FileCheck %s
// RUN: hivm-opt %s --hivm-verify-sync 2>&1 | FileCheck %s
// RUN: sed 's/PIPE_M>/PIPE_MTE2>/' %s | hivm-run - --werror
// CHECK: warning: doubtful-sync: the AIC of dav-2201 has no documented flags from S to M

func.func @doubt() attributes {hivm.func_core_type = #hivm.func_core_type<AIC>} {
  hivm.hir.set_flag[<PIPE_S>, <PIPE_M>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_S>, <PIPE_M>, <EVENT_ID0>]
  return
}
