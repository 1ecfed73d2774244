// C = LeakyRelu(A * B), with K cut in 8. Run with --block-dim 8.
//
// In each block, one vector core casts a slice of A to f16 and the other a slice of B. The cube core
// multiplies them and adds into C. When all cube cores are done, each vector core finishes two rows.
#gm = #hivm.address_space<gm>
#ub = #hivm.address_space<ub>
!a = memref<32x32xui8, #gm>
!b = memref<32x64xui8, #gm>
!c = memref<32x64xf32, #gm>
!aHalves = memref<32x32xf16, #gm>
!bHalves = memref<32x64xf16, #gm>
!aSlice = memref<32x4xui8, strided<[32, 1], offset: ?>, #gm>
!bSlice = memref<4x64xui8, strided<[64, 1], offset: ?>, #gm>
!aHalfSlice = memref<32x4xf16, strided<[32, 1], offset: ?>, #gm>
!bHalfSlice = memref<4x64xf16, strided<[64, 1], offset: ?>, #gm>
!cRows = memref<2x64xf32, strided<[64, 1], offset: ?>, #gm>
// Each row in UB starts a block of 32 bytes, as a DMA needs.
!aBytes = memref<32x4xui8, strided<[32, 1]>, #ub>
!aColumns = memref<32x4xf16, strided<[16, 1]>, #ub>
!rows = memref<2x64xf32, #ub>
// The cube's operands are in blocks of 16 by 16, column of blocks first.
!aBlocks = memref<1x2x16x16xf16, #hivm.address_space<cbuf>>
!bBlocks = memref<4x1x16x16xf16, #hivm.address_space<cbuf>>
!cBlocks = memref<4x2x16x16xf32, #hivm.address_space<cc>>

func.func @matmul_leaky_relu(%A: !a, %B: !b, %C: !c, %halfA: !aHalves, %halfB: !bHalves) {
  %c0 = arith.constant 0 : i64
  %c2048 = arith.constant 2048 : i64
  %c4096 = arith.constant 4096 : i64
  %c8192 = arith.constant 8192 : i64
  %m = arith.constant 32 : index
  %k = arith.constant 4 : index
  %n = arith.constant 64 : index
  %blockId = hivm.hir.get_block_idx -> i64
  %block = arith.index_cast %blockId : i64 to index
  %start = arith.muli %block, %k : index
  %aHalf = memref.subview %halfA[0, %start] [32, 4] [1, 1] : !aHalves to !aHalfSlice
  %bHalf = memref.subview %halfB[%start, 0] [4, 64] [1, 1] : !bHalves to !bHalfSlice

  scope.scope : () -> () {
    %subBlock = hivm.hir.get_sub_block_idx -> i64
    %takesA = arith.cmpi eq, %subBlock, %c0 : i64
    scf.if %takesA {
      %slice = memref.subview %A[0, %start] [32, 4] [1, 1] : !a to !aSlice
      %bytes = hivm.hir.pointer_cast(%c0) : !aBytes
      %halves = hivm.hir.pointer_cast(%c2048) : !aColumns
      hivm.hir.load ins(%slice : !aSlice) outs(%bytes : !aBytes)
      hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
      hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
      hivm.hir.vcast ins(%bytes : !aBytes) outs(%halves : !aColumns)
      hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
      hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
      hivm.hir.store ins(%halves : !aColumns) outs(%aHalf : !aHalfSlice)
    } else {
      %slice = memref.subview %B[%start, 0] [4, 64] [1, 1] : !b to !bSlice
      %bytes = hivm.hir.pointer_cast(%c0) : memref<4x64xui8, #ub>
      %halves = hivm.hir.pointer_cast(%c2048) : memref<4x64xf16, #ub>
      hivm.hir.load ins(%slice : !bSlice) outs(%bytes : memref<4x64xui8, #ub>)
      hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
      hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
      hivm.hir.vcast ins(%bytes : memref<4x64xui8, #ub>) outs(%halves : memref<4x64xf16, #ub>)
      hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
      hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
      hivm.hir.store ins(%halves : memref<4x64xf16, #ub>) outs(%bHalf : !bHalfSlice)
    }
    hivm.hir.sync_block_set[<VECTOR>, <PIPE_MTE3>, <PIPE_MTE2>] flag = 0
    scope.return
  } {hivm.tcore_type = #hivm.tcore_type<VECTOR>}

  scope.scope : () -> () {
    %clear = arith.constant true
    %a = hivm.hir.pointer_cast(%c0) : !aBlocks
    %b = hivm.hir.pointer_cast(%c2048) : !bBlocks
    %c = hivm.hir.pointer_cast(%c0) : !cBlocks
    // This wait passes when both vector cores of the block have set the flag.
    hivm.hir.sync_block_wait[<CUBE>, <PIPE_MTE3>, <PIPE_MTE2>] flag = 0
    hivm.hir.nd2nz {dst_continuous} ins(%aHalf : !aHalfSlice) outs(%a : !aBlocks)
    hivm.hir.nd2nz {dst_continuous} ins(%bHalf : !bHalfSlice) outs(%b : !bBlocks)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]

    // On dav-3510 the kernel has to say that both halves of L0 are free.
    hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
    hivm.hir.set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
    hivm.hir.mmadL1 ins(%a, %b, %clear, %m, %k, %n : !aBlocks, !bBlocks, i1, index, index, index)
        outs(%c : !cBlocks)
    hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]

    hivm.hir.set_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
    hivm.hir.set_atomic kind = <add>[type = f32]
    hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : !cBlocks) outs(%C : !c)
    hivm.hir.set_atomic kind = <none>

    hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_S>] flag = 1
        sync_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>
    hivm.hir.sync_block_wait[<CUBE>, <PIPE_FIX>, <PIPE_S>] flag = 1
        sync_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>
    hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_MTE2>] flag = 2
    scope.return
  } {hivm.tcore_type = #hivm.tcore_type<CUBE>}

  scope.scope : () -> () {
    %slope = arith.constant 0.001 : f32
    %subBlockId = hivm.hir.get_sub_block_idx -> i64
    %subBlock = arith.index_cast %subBlockId : i64 to index
    %row = affine.apply affine_map<(b, s) -> (4 * b + 2 * s)>(%block, %subBlock)
    %mine = memref.subview %C[%row, 0] [2, 64] [1, 1] : !c to !cRows
    %values = hivm.hir.pointer_cast(%c4096) : !rows
    %scaled = hivm.hir.pointer_cast(%c8192) : !rows
    hivm.hir.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_MTE2>] flag = 2
    hivm.hir.load ins(%mine : !cRows) outs(%values : !rows)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.vmul ins(%values, %slope : !rows, f32) outs(%scaled : !rows)
    hivm.hir.pipe_barrier[<PIPE_V>]
    hivm.hir.vmax ins(%values, %scaled : !rows, !rows) outs(%values : !rows)
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.store ins(%values : !rows) outs(%mine : !cRows)
    scope.return
  } {hivm.tcore_type = #hivm.tcore_type<VECTOR>}
  return
}
