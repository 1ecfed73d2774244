// RUN: hivm-opt %s --split-input-file --verify-diagnostics

// expected-error @+2 {{this IR works on tensors}}
// expected-note @+1 {{--mlir-print-ir-before=convert-hivm-to-std}}
func.func @tensors(%x: tensor<64xf32>) {
  return
}

// -----

// A tensor in an attribute or a string is not one to work on.
func.func @hint(%n: i32) attributes {step = dense<64> : tensor<1xi32>, note = "tensor<"} {
  return
}

// -----

// expected-error @+2 {{this is the input of the vendor's compiler (a .ttadapter)}}
// expected-note @+1 {{run bishengir-compile}}
func.func @adapter(%x: memref<?xf32>) attributes {global_kernel = "local"} {
  return
}

// -----

func.func @compiled(%x: memref<?xf32, #hivm.address_space<gm>>)
    attributes {global_kernel = "local"} {
  return
}

// -----

func.func @early(%x: memref<64xf32>, %zero: f32) {
  // expected-error @+2 {{custom op 'linalg.fill' is unknown}}
  // expected-note @+1 {{it belongs to an early stage}}
  linalg.fill ins(%zero : f32) outs(%x : memref<64xf32>)
  return
}

// -----

func.func @unknown() {
  // expected-error @+1 {{custom op 'hivm.hir.teleport' is unknown}}
  hivm.hir.teleport
  return
}

// -----

func.func @unknown_generic() {
  // expected-error @+1 {{op 'hivm.hir.teleport' is unknown}}
  "hivm.hir.teleport"() : () -> ()
  return
}

// -----

func.func @good() {
  return
}
// A misspelt function is not a log line to skip.
// expected-error @+1 {{custom op 'fucn.func' is unknown}}
fucn.func @typo() {
  return
}

// -----

func.func @caller() {
  // expected-error @+2 {{the file does not define @body}}
  // expected-note @+1 {{--mlir-print-ir-before=convert-hivm-to-std}}
  call @body() : () -> ()
  return
}

// -----

func.func @cut() {
  // expected-error @+2 {{the IR ends too early: it is truncated, or lacks a closing bracket}}
  // expected-note @+1 {{run bishengir-compile}}
  hivm.hir.pipe_barrier[<PIPE

// -----

func.func @wrong_property() {
  // expected-error @+1 {{'hivm.hir.pipe_barrier' op has invalid properties}}
  "hivm.hir.pipe_barrier"() <{pipe = 3}> : () -> ()
  return
}

// -----

func.func @wrong_mask() {
  // expected-error @+1 {{'vector.constant_mask' op expects integers in ["a"]}}
  %m = "vector.constant_mask"() <{mask_dim_sizes = ["a"]}> : () -> vector<64xi1>
  return
}

// -----

// Only what the vendor's verifier accepts is let through.
func.func @wrong_stride(%row: memref<1x?xf32, strided<[64, 1]>>) {
  // expected-error @+1 {{expected collapsed type}}
  %b = memref.collapse_shape %row [[0, 1]]
      : memref<1x?xf32, strided<[64, 1]>> into memref<?xf32, strided<[2]>>
  return
}

// -----

// The error is at this line, though the text gives the op a Python location.
func.func @located(%n: i32) {
  // expected-error @+1 {{has 1 operands, but enclosing function (@located) returns 0}}
  return %n : i32 loc("kernel.py":12:4)
}

// -----

// expected-error @+1 {{an array holds integers or floats of a stated width}}
func.func private @array_of_indices() attributes {sizes = array<index: 1, 0>}

// -----

func.func private @array_of_integers() attributes {sizes = array<i64: 1, 0>}
