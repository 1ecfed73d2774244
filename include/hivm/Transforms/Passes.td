// The passes that check and rewrite synchronisation.

#ifndef HIVM_PASSES_TD
#define HIVM_PASSES_TD

include "mlir/Pass/PassBase.td"

def TargetOption : Option<"target", "target", "std::string", "",
    "dav-2201, dav-3510 or a part's name; by default the module's target">;

def EffortOption : Option<"effort", "effort", "unsigned", "1",
    "Multiplies the budget past which the pass settles for coarser sync">;

def VerifySyncPass : Pass<"hivm-verify-sync", "::mlir::ModuleOp"> {
  let summary = "Checks pipe pairs, ids and cores against the target";
  let description = [{
    Reports what is wrong whatever the arguments are, without following control flow:

    - a pair of pipes that the core has no flags for, `PIPE_ALL` in a flag, and an op or a pipe on
      a core that lacks it;
    - an op or scope whose core contradicts the scope or function around it;
    - an id out of range, if it reaches the op through constants, casts and selects;
    - a set that no wait of the kernel can match, and a wait that no set can.

    An id that is computed in any other way may match anything. The pass does not count sets
    against waits and does not look for races. Examples are in `test/Transforms/verify-sync*.mlir`.
  }];
  let options = [TargetOption];
}

def SplitCoresPass : Pass<"hivm-split-cores", "::mlir::ModuleOp"> {
  let summary = "Splits a mixed function into one for the cube core and one for the vector cores";
  let description = [{
    A function `X` with work for both cores becomes `X_mix_aic` and `X_mix_aiv`. An op goes to the
    core of its `scope.scope`. Outside scopes it goes to the only core that can run it, or else to
    both. Arithmetic and views are repeated on whichever core needs them. A value that only one
    core can produce, such as a scalar that it loads, is an error if the other needs it.

    Afterwards no scope is left, and every `tt.func` is a `func.func`. Examples are in
    `test/Transforms/split-cores*.mlir`.
  }];
  let dependentDialects = ["::hivm::HIVMDialect", "::mlir::arith::ArithDialect",
                           "::mlir::func::FuncDialect"];
}

def ProveSyncPass : Pass<"hivm-prove-sync", "::mlir::ModuleOp"> {
  let summary = "Proves the synchronisation for all arguments, or finds a launch that fails";
  let description = [{
    Gives each kernel function one of three answers:

    - a remark that starts `proved`: no deadlock, double set, leaked flag, counter overflow, bad id
      or race in on-chip memory, for any arguments. It names each assumption, and starts
      `proved on chip` if a pair of accesses in global memory stays undecided;
    - an error, with the flags of a `hivm-run` that shows it;
    - a warning that starts `not proved`, with the obstacle and a sweep to try.

    The IR does not change, and its cores may be split or not. `docs/prover.md` says what a proof
    covers and assumes. Examples are in `test/Transforms/prove-sync*.mlir`.
  }];
  let dependentDialects = ["::hivm::HIVMDialect", "::mlir::arith::ArithDialect",
                           "::mlir::func::FuncDialect"];
  let options = [
    TargetOption,
    Option<"budget", "budget", "uint64_t", "100",
           "The work allowed for one attempt at a kernel, in millions of steps">,
    Option<"strict", "strict", "bool", "false",
           "Answer `not proved` if a pair of accesses in global memory stays undecided">
  ];
  let statistics = [Statistic<"numProved", "proved", "Kernels proved">];
}

def InsertSyncPass : Pass<"hivm-insert-sync", "::mlir::ModuleOp"> {
  let summary = "Adds the synchronisation that is missing";
  let description = [{
    Orders every pair of accesses that may conflict, for every trip count and branch, with flags,
    barriers and the events of matrix products, and ends each function with a `PIPE_ALL` barrier.
    Sync that is already there is kept and counted on. A flag whose sets and waits do not take turns
    is completed or replaced, with a remark. Another remark says so if ids or the budget run out.

    A mixed function is split. If it has no cross-core sync, it first gets what its two cores need
    to keep to its program order, with back-pressure. If it has some, a flag on the wrong pipe is
    relayed to the right one. Two ops that both lie in scopes or functions marked
    `hivm.disable_auto_sync` get no sync.

    A result that the prover cannot confirm, on chip or in global memory, gets a warning. Examples
    are in `test/Transforms/insert-sync*.mlir`.
  }];
  let options = [
    TargetOption,
    Option<"crossCore", "cross-core", "bool", "true", "Also insert sync between the cores">,
    Option<"prove", "prove", "bool", "true", "Warn if the result is not proved">,
    EffortOption
  ];
  let dependentDialects = ["::hivm::HIVMDialect", "::mlir::arith::ArithDialect",
                           "::mlir::func::FuncDialect", "::mlir::scf::SCFDialect"];
}

def PruneSyncPass : Pass<"hivm-prune-sync", "::mlir::ModuleOp"> {
  let summary = "Removes the synchronisation that is proved unnecessary";
  let description = [{
    Takes out each barrier, and each flag with all its sets and waits, without which the kernel is
    still proved, with no more assumptions and no more undecided pairs in global memory. Each gets a
    remark. What may order an undecided pair stays, and so do the final `PIPE_ALL` barrier and the
    sync of whatever is marked `hivm.disable_auto_sync`. If the budget runs out, a remark says how
    much was kept untried.

    A kernel that is not proved is left alone, with a warning. So is one whose blocks order each
    other, since a proof covers one block. A mixed function is split first. Examples are in
    `test/Transforms/prune-sync.mlir`.
  }];
  let options = [TargetOption, EffortOption];
  let statistics = [Statistic<"numRemoved", "removed", "Sets, waits and barriers removed">];
  let dependentDialects = ["::hivm::HIVMDialect", "::mlir::arith::ArithDialect",
                           "::mlir::func::FuncDialect"];
}

def StripSyncPass : Pass<"hivm-strip-sync"> {
  let summary = "Removes synchronisation";
  let description = [{
    Removes flags, barriers, mutexes and `sync_related_args`, and the computations that only fed
    their ids. Unit flags and locks in global memory stay. So does what insertion could not restore:
    the sync of whatever is marked `hivm.disable_auto_sync`, and the sync by which blocks order each
    other. Examples are in `test/Transforms/strip-sync*.mlir`.
  }];
  let options = [
    Option<"crossCore", "cross-core", "bool", "false", "Also remove the sync between cores">
  ];
  let statistics = [Statistic<"numRemoved", "removed", "Sync ops removed">];
}

#endif // HIVM_PASSES_TD
