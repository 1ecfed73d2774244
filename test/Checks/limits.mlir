// RUN: hivm-run %s --block-dim 65535 --no-data --werror
// RUN: not hivm-run %s --block-dim 65536 --max-blocks 100000 2>&1 | FileCheck %s
// CHECK: 65535

func.func @nothing() {
  return
}
