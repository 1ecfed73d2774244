// The correct twins of these are the examples that reference.test reads.
// RUN: hivm-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{expected a pipe such as PIPE_MTE2, but got 'PIPE_X'}}
  hivm.hir.pipe_barrier[<PIPE_X>]
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expected an event such as EVENT_ID0, but got 'EVENT_0'}}
  hivm.hir.set_flag[<PIPE_V>, <PIPE_S>, <EVENT_0>]
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expected an address space such as gm or ub, but got 'l3'}}
  %0 = memref.alloc() : memref<4xf32, #hivm.address_space<l3>>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs exactly one id}}
  "hivm.hir.set_flag"() <{set_pipe = #hivm.pipe<PIPE_V>, wait_pipe = #hivm.pipe<PIPE_S>}> : () -> ()
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs a 'tcube_pipe' in mode ALL}}
  hivm.hir.sync_block[<ALL>] tvector_pipe = <PIPE_ALL>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs a 'tvector_pipe' in mode ALL_VECTOR}}
  hivm.hir.sync_block[<ALL_VECTOR>]
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs an address}}
  %0 = hivm.hir.pointer_cast() : memref<64xf32>
  return
}

// -----

func.func @f(%id: i64) {
  // expected-error @+1 {{has 0 in 'dynamicSizes', but needs 1}}
  %0 = hivm.hir.pointer_cast(%id) : memref<?xf32>
  return
}

// -----

func.func @f(%r: memref<64xf32>) {
  // expected-error @+1 {{cannot change the shape}}
  %0 = hivm.hir.bitcast %r : memref<64xf32> -> memref<8x8xf32>
  return
}

// -----

func.func @f(%r: memref<64xf32>) {
  // expected-error @+1 {{needs elements of one width, but has 'f32' and 'f16'}}
  %0 = hivm.hir.bitcast %r : memref<64xf32> -> memref<64xf16>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{names bit 64, but the bits are 0 to 63}}
  hivm.hir.set_ctrl true at ctrl[64]
  return
}

// -----

func.func @f(%r: memref<64xf32>, %t: memref<8x8xf32>) {
  // expected-error @+1 {{needs operands of one rank, but has ranks 1 and 2}}
  hivm.hir.load ins(%r : memref<64xf32>) outs(%t : memref<8x8xf32>)
  return
}

// -----

func.func @f(%t: memref<8x8xf32>) {
  // expected-error @+1 {{attribute 'dma_mode' failed to satisfy constraint}}
  hivm.hir.fixpipe {dma_mode = 1} ins(%t : memref<8x8xf32>) outs(%t : memref<8x8xf32>)
  return
}

// -----

func.func @f(%t: memref<8x8xf32>, %c: i1) {
  // expected-error @+1 {{has 1 in 'unit_flag_cond', but needs 0}}
  hivm.hir.fixpipe ins(%t : memref<8x8xf32>) outs(%t : memref<8x8xf32>) unit_flag_cond(%c)
  return
}

// -----

func.func @f(%r: memref<64xf32>) {
  // expected-error @+1 {{has 1 in 'ins', but needs 2}}
  hivm.hir.vadd ins(%r : memref<64xf32>) outs(%r : memref<64xf32>)
  return
}

// -----

func.func @f(%r: memref<64xf32>) {
  // expected-error @+1 {{has 0 in 'outs', but needs 1}}
  hivm.hir.vexp ins(%r : memref<64xf32>)
  return
}

// -----

func.func @f(%r: memref<64xf32>) {
  // expected-error @+1 {{has dimension 1 in 'broadcast', but the rank is 1}}
  hivm.hir.vexp ins(%r : memref<64xf32>) outs(%r : memref<64xf32>) broadcast = [1]
  return
}

// -----

func.func @f(%t: memref<8x8xf32>) {
  // expected-error @+1 {{has dimension 0 twice in 'permutation'}}
  hivm.hir.vtranspose ins(%t : memref<8x8xf32>) outs(%t : memref<8x8xf32>) permutation = [0, 0]
  return
}

// -----

func.func @f(%r: memref<64xf32>) {
  // expected-error @+1 {{has 1 in 'outs', but needs 2}}
  hivm.hir.vreduce <max_with_index> ins(%r : memref<64xf32>) outs(%r : memref<64xf32>) reduce_dims = [0]
  return
}

// -----

func.func @f(%t: memref<8x8xf32>, %i: index) {
  // expected-error @+1 {{has 1 in 'strides', but needs 2}}
  hivm.hir.varange strides[%i] outs(%t : memref<8x8xf32>)
  return
}

// -----

func.func @f(%r: memref<64xf32>) {
  // expected-error @+1 {{needs at least 1 channel, but has 0}}
  hivm.hir.vdeinterleave ins(%r : memref<64xf32>) outs(%r : memref<64xf32>) channel_num = 0
  return
}

// -----

func.func @f(%r: memref<64xf32>) {
  // expected-error @+1 {{needs an operand in 'ins'}}
  "hivm.hir.vconcat"(%r) <{dim = 0}> : (memref<64xf32>) -> ()
  return
}

// -----

func.func @f(%t: memref<8x8xf32>, %id: i64, %i: index, %c: i1) {
  // expected-error @+1 {{has 1 in 'sync_related_args', but needs 7}}
  hivm.hir.mmadL1 ins(%t, %t, %c, %i, %i, %i : memref<8x8xf32>, memref<8x8xf32>, i1, index, index, index)
      outs(%t : memref<8x8xf32>) sync_related_args(%id : i64)
  return
}
