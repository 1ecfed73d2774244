// Two loads that are meant for different buffers. Sync between them would lose the first.
// RUN: %exits 1 hivm-run %s --entry loads --arg at=0 2>&1 | FileCheck %s
// RUN: hivm-run %s --entry loads --arg at=32 --werror
// CHECK: error: race: MTE2 overwrites ub[0, 32)
// CHECK: note: nothing reads the first write before this one replaces it

// Filling a buffer and then loading into it is routine.
// RUN: %exits 1 hivm-run %s --entry fill 2>&1 | FileCheck %s --check-prefix=FILL --implicit-check-not 'nothing reads'
// FILL: error: race:

!global = memref<8xf32, #hivm.address_space<gm>>
!local = memref<8xf32, #hivm.address_space<ub>>
func.func @loads(%x: !global, %y: !global, %at: i64) {
  %0 = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%0) : !local
  %b = hivm.hir.pointer_cast(%at) : !local
  hivm.hir.load ins(%x : !global) outs(%a : !local)
  hivm.hir.load ins(%y : !global) outs(%b : !local)
  return
}

func.func @fill(%x: !global) {
  %0 = arith.constant 0 : i64
  %zero = arith.constant 0.0 : f32
  %a = hivm.hir.pointer_cast(%0) : !local
  hivm.hir.vbrc ins(%zero : f32) outs(%a : !local)
  hivm.hir.load ins(%x : !global) outs(%a : !local)
  return
}
