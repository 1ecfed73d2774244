// The `scope` dialect: regions that belong to one kind of core.

include "hivm/Dialect/Companions/Base.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"

def Scope_Dialect : Companion_Dialect<"scope"> {
  let summary = "Regions that carry attributes";
}

def Scope_ScopeOp : Op<Scope_Dialect, "scope", [
    DeclareOpInterfaceMethods<RegionBranchOpInterface>, NoRegionArguments, RecursiveMemoryEffects,
    SingleBlockImplicitTerminator<"ReturnOp">]> {
  let summary = "runs its body once";
  let description = [{
    With `hivm.tcore_type`, only cores of that kind run the body, so a cube scope and a vector
    scope of one function run side by side. The results are the operands of `scope.return`.

    ```mlir
    scope.scope : () -> () {
      hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_MTE2>] flag = 0
      scope.return
    } {hivm.tcore_type = #hivm.tcore_type<CUBE>}
    ```
  }];
  let arguments = (ins UnitAttr:$no_inline);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
}

def Scope_ReturnOp
    : Op<Scope_Dialect, "return", [HasParent<"ScopeOp">, Pure, ReturnLike, Terminator]> {
  let summary = "ends a scope";
  let description = "Hands its operands to the enclosing `scope.scope`, as that op's results.";
  let arguments = (ins Variadic<AnyType>:$results);
  let builders = [OpBuilder<(ins), [{ /* No operands. */ }]>];
  let assemblyFormat = "attr-dict ($results^ `:` type($results))?";
}
