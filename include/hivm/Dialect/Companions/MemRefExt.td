// The `memref_ext` dialect: buffers in a kernel's workspace.

include "hivm/Dialect/Companions/Base.td"

def MemRefExt_Dialect : Companion_Dialect<"memref_ext"> {
  let summary = "Buffers in the scratch memory that the launcher provides";
}

def MemRefExt_AllocWorkspaceOp
    : Op<MemRefExt_Dialect, "alloc_workspace", [AttrSizedOperandSegments]> {
  let summary = "a buffer inside the workspace";
  let description = [{
    Names a part of `workspaceArg`, the kernel's scratch memory in GM. Each block has a workspace
    of its own, which its cube and vector cores share. `offset` counts bytes from the start of the
    block's workspace. Several offsets make a multi-buffer, whose slots the iterations of the
    enclosing loop take in turn. Before memory is planned there is no offset.

    ```mlir
    %tile = memref_ext.alloc_workspace() from %workspace offset = [%c0]
        : from memref<?xi8> to memref<16x16xf32>
    ```
  }];
  let arguments = (ins Optional<AnyMemRef>:$workspaceArg, Variadic<Index>:$dynamicSize,
                       Variadic<Index>:$offset);
  let results = (outs Res<AnyMemRef, "", [MemAlloc]>:$memref);
  let assemblyFormat = [{
    `(` $dynamicSize `)` (`from` $workspaceArg^)? (`offset` `=` `[` $offset^ `]`)? attr-dict
    `:` (`from` type($workspaceArg)^ `to`)? type($memref)
  }];
  let hasVerifier = 1;
}
