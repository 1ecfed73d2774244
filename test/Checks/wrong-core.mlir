// RUN: %exits 1 hivm-run %s 2>&1 | FileCheck %s
// RUN: hivm-opt %s --hivm-prove-sync 2>&1 | FileCheck %s --check-prefix=PROOF
// RUN: sed 's/<AIC>/<AIV>/' %s | hivm-run - --werror
// CHECK: error: illegal-sync: this load is for the AIV
// PROOF: not proved

// An argument may also claim to lie in UB.
!global = memref<8xf32, #hivm.address_space<gm>>
!local = memref<8xf32, #hivm.address_space<ub>>
func.func @load(%x: !global, %to: !local) attributes {hivm.func_core_type = #hivm.func_core_type<AIC>} {
  hivm.hir.load ins(%x : !global) outs(%to : !local)
  return
}
