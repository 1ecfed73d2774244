// RUN: hivm-opt %s --split-input-file --verify-diagnostics

func.func @sizes() {
  // expected-error @+1 {{has 0 sizes for a buffer with 1 dynamic dimensions}}
  %a = memref_ext.alloc_workspace() : memref<?xf32>
  return
}

// -----

func.func @scope_inputs() {
  // expected-error @+1 {{takes no operands}}
  scope.scope : (i32) -> () {
  }
  return
}

// -----

tt.func @results(%n: i32) {
  // expected-error @+1 {{returns ('i32') from a function that returns ()}}
  tt.return %n : i32
}

// -----

func.func @indices(%tile: memref<4x64xf32>, %i: index) {
  // expected-error @+1 {{has 1 indices for a buffer of rank 2}}
  %x = ave.hir.vload <NORM> %tile[%i] : memref<4x64xf32> into vector<64xf32>
  return
}

// -----

// A rounding mode changes a result, so an unknown one is not kept as text.
func.func @rounding(%x: f32) {
  // expected-error @+2 {{expected one of [rint, round}}
  // expected-error @+1 {{failed to parse}}
  %y = math.round %x {round_mode = #hfusion.round_mode<stochastic>} : f32
  return
}
