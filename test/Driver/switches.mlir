// RUN: %exits 1 hivm-run %s 2>&1 | FileCheck %s --check-prefix=PLAIN
// PLAIN: error: flag-leak:
// PLAIN: warning: wait-before-set:
// PLAIN: error: 1 error, 1 warning

// A switch never makes a kernel clean.
// RUN: hivm-run %s --warn flag-leak 2>&1 | FileCheck %s --check-prefix=WARN
// RUN: hivm-run %s --warn all --werror 2>&1 | FileCheck %s --check-prefix=WARN
// WARN: warning: flag-leak:
// WARN: passed: 2 warnings

// RUN: hivm-run %s --ignore flag-leak,wait-before-set 2>&1 | FileCheck %s --check-prefix=IGNORE
// IGNORE-NOT: {{.}}
// IGNORE:     passed: 2 ignored findings
// RUN: hivm-run %s --ignore flag-leak --json - | FileCheck %s --check-prefix=JSON
// JSON: "findings": [
// JSON: "kind": "wait-before-set",
// JSON: "ignored": [
// JSON: "kind": "flag-leak",
// JSON: "outcome": "clean",
// JSON: "verdict": "error",

// A name overrides `all`.
// RUN: %exits 1 hivm-run %s --ignore all --error wait-before-set 2>&1 | FileCheck %s --check-prefix=ERROR
// ERROR-NOT: flag-leak
// ERROR:     error: wait-before-set:
// ERROR:     error: 1 error, 1 ignored finding

// RUN: %exits 3 hivm-run %s --max-steps 1 --ignore flag-leak
// RUN: %exits 1 hivm-run %s --max-steps 1 --ignore flag-leak --error incomplete
// RUN: hivm-run %s --max-steps 1 --warn all | FileCheck %s --check-prefix=INCOMPLETE
// INCOMPLETE: passed: {{.*}} 'incomplete' may hide other findings

// RUN: %exits 2 hivm-run %s --ignore races 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: there is no kind of finding 'races'; the kinds are {{.*}}, race,
// RUN: %exits 2 hivm-run %s --ignore race --error race 2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE: 'race' is given to two of the switches

func.func @k() {
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID0>]
  return
}
