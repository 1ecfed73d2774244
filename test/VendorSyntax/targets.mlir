// Each of the vendor's builds lacks a spelling that the other has.
// RUN: hivm-opt %s | FileCheck %s --check-prefix=A2
// RUN: hivm-opt %s --target=dav-3510 | FileCheck %s --check-prefix=A5
// RUN: hivm-opt %s --target=Ascend950PR_9599 | hivm-opt --target=dav-3510 | FileCheck %s --check-prefix=PART

// A2: module {
// A2: sync_block_wait{{.*}} flag = 1{{$}}
// A2: hivm.hir.load {{.*}} may_implicit_transpose_with_last_axis = true
// A2: "hivm.hir.vgather"({{.*}}) {gather_axis = 0 : i64

// A5: #hacc.target<"Ascend910_9589">
// A5: sync_block_wait{{.*}} flag = 1 sync_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>
// A5: hivm.hir.load {{.*}}<ub>>){{$}}
// A5: hivm.hir.vgather {{.*}} gather_axis = 0

// PART: #hacc.target<"Ascend950PR_9599">

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>
!at = memref<64xi32, #hivm.address_space<ub>>
func.func @kernel(%x: !gm, %y: !ub, %z: !ub, %at: !at) {
  hivm.hir.sync_block_wait[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 1
      sync_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>
  hivm.hir.load ins(%x : !gm) outs(%y : !ub) may_implicit_transpose_with_last_axis = true
  hivm.hir.vgather ins(%y : !ub) indices(%at : !at) outs(%z : !ub) gather_axis = 0
  return
}
