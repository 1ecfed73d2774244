// RUN: hivm-opt %s --hivm-split-cores --split-input-file --verify-diagnostics

func.func @loaded_on_the_other_core(%ub: memref<i1, #hivm.address_space<ub>>) {
  %go = scope.scope : () -> i1 {
    // expected-note @+1 {{it comes from here; pass it through memory, with a cross-core flag}}
    %x = memref.load %ub[] : memref<i1, #hivm.address_space<ub>>
    scope.return %x : i1
  } {hivm.tcore_type = #hivm.tcore_type<VECTOR>}
  // expected-error @+1 {{the AIC needs a value that only the other core has}}
  scf.if %go {
    hivm.hir.pipe_barrier[<PIPE_M>]
  }
  return
}

// -----

// expected-note @+1 {{this runs on the AIV}}
func.func @misplaced() attributes {hivm.func_core_type = #hivm.func_core_type<AIV>} {
  // expected-error @+1 {{a scope for the AIC lies in code for the AIV}}
  scope.scope : () -> () {
    scope.return
  } {hivm.tcore_type = #hivm.tcore_type<CUBE>}
  return
}

// -----

// expected-error @+1 {{cannot split 'k', because the name 'k_mix_aiv' is taken}}
func.func @k() attributes {hivm.func_core_type = #hivm.func_core_type<MIX>} {
  return
}
// expected-note @+1 {{it is defined here}}
func.func private @k_mix_aiv()
