// RUN: %exits 1 hivm-run %s --entry faulty --werror 2>&1 | FileCheck %s
// RUN: hivm-run %s --entry fixed --werror
// CHECK: error: misaligned: hivm.hir.store needs its src to start at a multiple of 32 bytes of ub, but it starts 12 bytes past one

// An atomic store from a UB address that is no multiple of 32 is dropped (2201) or stored plainly (3510).
!g = memref<8xf32, #hivm.address_space<gm>>
!u = memref<8xf32, #hivm.address_space<ub>>
!w = memref<16xf32, #hivm.address_space<ub>>
func.func @faulty(%x: !g, %z: !g) {
  %all_at = arith.constant 0 : i64
  %all = hivm.hir.pointer_cast(%all_at) : !w
  %a_at = arith.constant 12 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %one = arith.constant 1.0 : f32
  hivm.hir.vbrc ins(%one : f32) outs(%all : !w)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%a : !u) outs(%z : !g) atomic = <add>
  return
}
func.func @fixed(%x: !g, %z: !g) {
  %all_at = arith.constant 0 : i64
  %all = hivm.hir.pointer_cast(%all_at) : !w
  %a_at = arith.constant 32 : i64
  %a = hivm.hir.pointer_cast(%a_at) : !u
  %one = arith.constant 1.0 : f32
  hivm.hir.vbrc ins(%one : f32) outs(%all : !w)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%a : !u) outs(%z : !g) atomic = <add>
  return
}
