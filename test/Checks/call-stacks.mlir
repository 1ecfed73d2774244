// Two faults behind one helper are two findings, each with the call that led there.
// RUN: %exits 1 hivm-run %s 2>&1 | FileCheck %s

!global = memref<8xf32, #hivm.address_space<gm>>
!local = memref<8xf32, #hivm.address_space<ub>>
func.func private @round_trip(%x: !global, %y: !global, %at: i64) {
  %a = hivm.hir.pointer_cast(%at) : !local
  hivm.hir.load ins(%x : !global) outs(%a : !local)
  hivm.hir.store ins(%a : !local) outs(%y : !global)
  return
}

func.func @twice(%x: !global, %y: !global, %z: !global) attributes {hacc.entry} {
  %0 = arith.constant 0 : i64
  %32 = arith.constant 32 : i64
  // CHECK: error: race: MTE3 reads ub[0, 32)
  // CHECK: :[[@LINE+1]]:3: note: called from here
  func.call @round_trip(%x, %y, %0) : (!global, !global, i64) -> ()
  // CHECK: error: race: MTE3 reads ub[32, 64)
  // CHECK: :[[@LINE+1]]:3: note: called from here
  func.call @round_trip(%x, %z, %32) : (!global, !global, i64) -> ()
  return
}
