// Mode 0: every vector core adds its index times `ones` to `sum`, and core 0 reads the total back.
// Run with --block-dim 8. A vector core's index is 2 * block + sub-block.
!global = memref<32xf32, #hivm.address_space<gm>>
!local = memref<32xf32, #hivm.address_space<ub>>

func.func @sum_all_cores(%ones: !global, %sum: !global, %result: !global) {
  scope.scope : () -> () {
    %c0 = arith.constant 0 : i64
    %c2 = arith.constant 2 : i64
    %c128 = arith.constant 128 : i64
    %block = hivm.hir.get_block_idx -> i64
    %subBlock = hivm.hir.get_sub_block_idx -> i64
    %first = arith.muli %block, %c2 : i64
    %index = arith.addi %first, %subBlock : i64
    %factor = arith.sitofp %index : i64 to f32
    %part = hivm.hir.pointer_cast(%c0) : !local
    %total = hivm.hir.pointer_cast(%c128) : !local

    hivm.hir.load ins(%ones : !global) outs(%part : !local)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.vmul ins(%part, %factor : !local, f32) outs(%part : !local)
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.store ins(%part : !local) outs(%sum : !global) atomic = <add>

    hivm.hir.sync_block_set[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 0
        sync_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>
    hivm.hir.sync_block_wait[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 0
        sync_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>

    %reads = arith.cmpi eq, %index, %c0 : i64
    scf.if %reads {
      hivm.hir.load ins(%sum : !global) outs(%total : !local)
      hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
      hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
      hivm.hir.store ins(%total : !local) outs(%result : !global)
    }
    scope.return
  } {hivm.tcore_type = #hivm.tcore_type<VECTOR>}

  // The cube cores are launched too, and have nothing to do.
  scope.scope : () -> () {
    scope.return
  } {hivm.tcore_type = #hivm.tcore_type<CUBE>}
  return
}
