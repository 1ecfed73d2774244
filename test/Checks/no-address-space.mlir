// RUN: %exits 3 hivm-run %s 2>&1 | FileCheck %s
// RUN: hivm-opt %s --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROOF
// CHECK: warning: incomplete: hivm.hir.load has no address space on its dst
// PROOF-NOT: remark: proved

func.func @bare(%x: memref<64xf32>, %y: memref<64xf32>) {
  %a = memref.alloc() : memref<64xf32>
  %b = memref.alloc() : memref<64xf32>
  hivm.hir.load ins(%x : memref<64xf32>) outs(%a : memref<64xf32>)
  hivm.hir.vadd ins(%a, %a : memref<64xf32>, memref<64xf32>) outs(%b : memref<64xf32>)
  hivm.hir.store ins(%b : memref<64xf32>) outs(%y : memref<64xf32>)
  return
}
