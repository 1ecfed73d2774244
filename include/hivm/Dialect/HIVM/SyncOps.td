// Flags, barriers and locks. Their verifiers check only their form: whether a pair of pipes or an
// id is legal depends on the target and the core, and is left to --hivm-verify-sync.

#ifndef HIVM_SYNC_OPS_TD
#define HIVM_SYNC_OPS_TD

include "hivm/Dialect/HIVM/Attributes.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// An op whose id is either an attribute or an operand.
class HIVM_IdOp<string mnemonic, string id, list<Trait> traits = []> : HIVM_Op<mnemonic, traits> {
  string ids = "(getStatic" # id # "Attr(), getDynamic" # id # "())";
  let extraClassDeclaration = [{
    /// An `IntegerAttr` or a value.
    ::mlir::OpFoldResult getId();
  }];
  let extraClassDefinition =
      "::mlir::OpFoldResult $cppClass::getId() { return eitherId" # ids # "; }\n" #
      "::llvm::LogicalResult $cppClass::verify() { return verifyOneId(*this, std::pair" # ids #
      "); }";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Inside a core
//===----------------------------------------------------------------------===//

class HIVM_FlagOp<string mnemonic> : HIVM_IdOp<mnemonic, "EventId"> {
  let arguments = (ins HIVM_PipeAttr:$set_pipe, HIVM_PipeAttr:$wait_pipe,
                       OptionalAttr<HIVM_EventAttr>:$static_event_id,
                       Optional<I64>:$dynamic_event_id);
  let assemblyFormat = [{
    `[` $set_pipe `,` $wait_pipe `,` custom<EventId>($static_event_id, $dynamic_event_id) `]`
    attr-dict
  }];
  let skipDefaultBuilders = 1;
  let builders = [
    OpBuilder<(ins "::hivm::Pipe":$source, "::hivm::Pipe":$destination,
                   "::mlir::OpFoldResult":$id),
              [{ buildFlag<Properties>($_builder, $_state, source, destination, id); }]>
  ];
}

def HIVM_SetFlagOp : HIVM_FlagOp<"set_flag"> {
  let summary = "Raises a flag once a pipe has finished its earlier work";
  let description = [{
    Queues on `set_pipe`, and raises the flag when all earlier instructions of that pipe have
    finished their reads and writes. It holds nothing back, so it is not a barrier.

    Each ordered pair of pipes has its own ids, 0 to 7. A flag must be awaited before it is set
    again, and before the kernel ends.

    ```mlir
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, %id]
    ```
  }];
}

def HIVM_WaitFlagOp : HIVM_FlagOp<"wait_flag"> {
  let summary = "Stalls a pipe until a flag is raised, then clears it";
  let description = [{
    Queues on `wait_pipe`. Later instructions of that pipe start after the work that the matching
    `set_flag` announced. Other pipes run on, unless `wait_pipe` is `PIPE_S`, which stops issue.

    ```mlir
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    ```
  }];
}

def HIVM_PipeBarrierOp : HIVM_Op<"pipe_barrier"> {
  let summary = "Makes a pipe finish its earlier work before it starts more";
  let description = [{
    A pipe starts its instructions in order, but they may overlap. This op orders them, and
    affects no other pipe. `PIPE_ALL` orders everything on the core, scalar accesses included. It
    clears no flags and has no effect on other cores.

    ```mlir
    hivm.hir.pipe_barrier[<PIPE_V>]
    ```
  }];
  let arguments = (ins HIVM_PipeAttr:$pipe);
  let assemblyFormat = "`[` $pipe `]` attr-dict";
}

class HIVM_MutexOp<string mnemonic> : HIVM_IdOp<mnemonic, "BufId"> {
  let arguments = (ins HIVM_PipeAttr:$pipe, OptionalAttr<I64Attr>:$static_buf_id,
                       Optional<I64>:$dynamic_buf_id, BoolAttr:$mode);
  let assemblyFormat = [{
    `[` $pipe `,` custom<FlagId>($static_buf_id, $dynamic_buf_id) `,` $mode `]` attr-dict
  }];
}

def HIVM_GetBufOp : HIVM_MutexOp<"get_buf"> {
  let summary = "Takes one of a core's 32 mutexes (dav-3510)";
  let description = [{
    Stalls `pipe` until every `rls_buf` of this id that comes earlier in program order has run.
    If `mode` is true it does not wait.

    ```mlir
    hivm.hir.get_buf[<PIPE_V>, 3, false]
    ```
  }];
}

def HIVM_RlsBufOp : HIVM_MutexOp<"rls_buf"> {
  let summary = "Releases a mutex once a pipe has finished its earlier work (dav-3510)";
  let description = [{
    Must have the pipe, id and mode of the `get_buf` before it.

    ```mlir
    hivm.hir.rls_buf[<PIPE_V>, 3, false]
    ```
  }];
}

//===----------------------------------------------------------------------===//
// Across cores
//===----------------------------------------------------------------------===//

defvar CrossCoreFlag = (ins HIVM_CoreTypeAttr:$tcore_type, HIVM_PipeAttr:$tpipe,
                            HIVM_PipeAttr:$pipe, OptionalAttr<I64Attr>:$static_flag_id,
                            Optional<I64>:$dynamic_flag_id);
defvar CrossCoreFlagFormat = [{
  attr-dict `[` $tcore_type `,` $tpipe `,` $pipe `]`
  `flag` `=` custom<FlagId>($static_flag_id, $dynamic_flag_id)
}];

def HIVM_SyncBlockSetOp : HIVM_IdOp<"sync_block_set", "FlagId", [AttrSizedOperandSegments]> {
  let summary = "Raises a counter on other cores once a pipe has finished its earlier work";
  let description = [{
    `tcore_type` is the core that runs the op. The set queues on `tpipe`; `pipe` only documents
    the receiver's side. Ids are 0 to 15, and a counter holds at most 15.

    | `sync_instr_mode` | Who must set | Whose counter gains 1 |
    |---|---|---|
    | `INTER_BLOCK_SYNCHRONIZATION` | every launched core of this kind | each of them |
    | `INTER_SUBBLOCK_SYNCHRONIZATION` | the vector cores of a block | each of them |
    | `INTRA_BLOCK_SYNCHRONIZATION`, the default | the cube core | each of its vector cores |
    | | all vector cores of a block | their cube core, once |

    ```mlir
    hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_MTE2>] flag = 1
    ```
  }];
  let arguments = !con(CrossCoreFlag, (ins Optional<I64>:$ffts_base_addr,
      OptionalAttr<HIVM_SyncInstrModeAttr>:$tsync_instr_mode));
  let assemblyFormat = CrossCoreFlagFormat # [{
    (`ffts_base_addr` `=` $ffts_base_addr^)? (`sync_instr_mode` `=` $tsync_instr_mode^)?
  }];
}

def HIVM_SyncBlockWaitOp : HIVM_IdOp<"sync_block_wait", "FlagId"> {
  let summary = "Waits until this core's counter is above 0, then lowers it";
  let description = [{
    `tcore_type` is the core that runs the op. On dav-2201 the wait stops issue. On dav-3510 it
    stalls only `pipe`. `tpipe` only documents the sender's side. A wait with no mode takes the
    mode in which its id is set.

    ```mlir
    hivm.hir.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_MTE2>] flag = 1
    ```
  }];
  let arguments = !con(CrossCoreFlag,
                       (ins OptionalAttr<HIVM_SyncInstrModeAttr>:$tsync_instr_mode));
  let assemblyFormat = CrossCoreFlagFormat # "(`sync_instr_mode` `=` $tsync_instr_mode^)?";
}

class HIVM_IntraBlockOp<string mnemonic> : HIVM_IdOp<mnemonic, "SyncId"> {
  let arguments = (ins HIVM_CoreTypeAttr:$tcore_type, HIVM_PipeAttr:$pipe,
                       OptionalAttr<I64Attr>:$static_sync_id, Optional<I64>:$dynamic_sync_id);
  let assemblyFormat = [{
    `[` $tcore_type `,` $pipe `,` custom<FlagId>($static_sync_id, $dynamic_sync_id) `]` attr-dict
  }];
}

def HIVM_SyncIntraBlockSetOp : HIVM_IntraBlockOp<"sync_intra_block_set"> {
  let summary = "Raises a counter between the cube core and one vector core (dav-3510)";
  let description = [{
    A vector core uses ids 0 to 15. The cube core uses 0 to 15 for its first vector core, and the
    same ids plus 16 for its second.

    ```mlir
    hivm.hir.sync_intra_block_set[<CUBE>, <PIPE_FIX>, 17]
    ```
  }];
}

def HIVM_SyncIntraBlockWaitOp : HIVM_IntraBlockOp<"sync_intra_block_wait"> {
  let summary = "Stalls a pipe on a counter between the cube core and one vector core (dav-3510)";
  let description = [{
    Ids are those of `sync_intra_block_set`.

    ```mlir
    hivm.hir.sync_intra_block_wait[<VECTOR>, <PIPE_V>, 1]
    ```
  }];
}

def HIVM_TryWaitOp : HIVM_IdOp<"try_wait", "FlagId"> {
  let summary = "Reads a cross-core counter without waiting or lowering it (dav-3510)";
  let description = [{
    Not modelled: its value differs between schedules, so one run cannot stand for them all.

    ```mlir
    %count = hivm.hir.try_wait flag = 3, sync_mode = <intra_block> : i64
    ```
  }];
  let arguments = (ins OptionalAttr<I64Attr>:$static_flag_id, Optional<I64>:$dynamic_flag_id,
                       AnyAttr:$sync_mode);
  let results = (outs I64:$counter);
  let assemblyFormat = [{
    `flag` `=` custom<FlagId>($static_flag_id, $dynamic_flag_id) `,`
    `sync_mode` `=` custom<TryWaitMode>($sync_mode) attr-dict `:` type($counter)
  }];
}

def HIVM_SyncBlockOp : HIVM_Op<"sync_block"> {
  let summary = "A barrier across cores";
  let description = [{
    Stands for a `pipe_barrier` on the core's `t*_pipe`, and then these sets and waits:

    | Mode | Who meets | Id |
    |---|---|---|
    | `ALL_CUBE` | every cube core | as given, else 15 |
    | `ALL_VECTOR` | every vector core | as given, else 14 |
    | `ALL_SUB_VECTOR` | the vector cores of a block | as given, else 14 |
    | `ALL` | every core | 10, 11 and 13 in a mixed kernel, else 13 (cube) or 12 (vector) |
    | `BARRIER_CUBE`, `BARRIER_VECTOR` | nobody: it is a `pipe_barrier` on `PIPE_ALL` | none |

    Sets are on the `t*_pipe`, and waits on `cube_pipe` or `vector_pipe`, which default to it.
    `PIPE_ALL` means `PIPE_FIX` or `PIPE_MTE3` for a set, and `PIPE_S` for a wait.

    ```mlir
    hivm.hir.sync_block[<ALL_VECTOR>, 2] tvector_pipe = <PIPE_MTE3>
    ```
  }];
  let arguments = (ins HIVM_SyncBlockModeAttr:$sync_block_mode,
                       OptionalAttr<APIntAttr>:$flag_id, Optional<I64>:$ffts_base_addr,
                       OptionalAttr<HIVM_PipeAttr>:$tcube_pipe,
                       OptionalAttr<HIVM_PipeAttr>:$cube_pipe,
                       OptionalAttr<HIVM_PipeAttr>:$tvector_pipe,
                       OptionalAttr<HIVM_PipeAttr>:$vector_pipe);
  let assemblyFormat = [{
    attr-dict `[` $sync_block_mode (`,` $flag_id^)? `]` (`ffts_base_addr` `=` $ffts_base_addr^)?
    (`tcube_pipe` `=` $tcube_pipe^)? (`cube_pipe` `=` $cube_pipe^)?
    (`tvector_pipe` `=` $tvector_pipe^)? (`vector_pipe` `=` $vector_pipe^)?
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Locks in global memory
//===----------------------------------------------------------------------===//

def HIVM_CreateSyncBlockLockOp : HIVM_Op<"create_sync_block_lock"> {
  let summary = "Reserves the word of a lock";
  let description = [{
    Gives a word of global memory, from the kernel's lock argument once that is known.

    ```mlir
    %word = hivm.hir.create_sync_block_lock from %locks : from memref<?xi8, #gm>
        to memref<1xi64, #gm>
    ```
  }];
  let arguments = (ins Optional<AnyMemRef>:$lockArg);
  let results = (outs Res<AnyMemRef, "", [MemAlloc]>:$memref);
  let assemblyFormat = [{
    (`from` $lockArg^)? attr-dict `:` (`from` type($lockArg)^ `to`)? type($memref)
  }];
}

class HIVM_LockOp<string mnemonic, string meaning> : HIVM_Op<mnemonic> {
  let description = meaning # "\n\n```mlir\nhivm.hir." # mnemonic #
                    " lock_var(%lock : memref<1xi64, #gm>)\n```\n";
  let arguments = (ins MemRefRankOf<[I64], [1]>:$lock_var);
  let assemblyFormat = "attr-dict `lock_var` `(` $lock_var `:` type($lock_var) `)`";
}

def HIVM_SyncBlockLockOp : HIVM_LockOp<"sync_block_lock",
    "The scalar unit spins until the word equals the block's index, so blocks pass in ascending "
    "order, once each. With `hivm.sync_block_lock_with_subblock` each vector core has a turn. "
    "With `hivm.sync_block_lock_unordered` it is a reusable mutex."> {
  let summary = "Waits for this block's turn at a lock";
}

def HIVM_SyncBlockUnlockOp : HIVM_LockOp<"sync_block_unlock",
    "Drains every pipe of the core, then writes the next block's index to the word."> {
  let summary = "Ends this block's turn at a lock";
}

def HIVM_FreeLockVarOp : HIVM_LockOp<"free_lock_var",
    "Takes and ends this block's turn unless it has passed, so that a block that skips a locked "
    "section does not hold up the rest."> {
  let summary = "Gives up this block's turn at a lock";
}

#endif // HIVM_SYNC_OPS_TD
