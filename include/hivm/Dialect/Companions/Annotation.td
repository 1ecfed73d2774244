// The `annotation` dialect: notes that the vendor's passes leave for one another.

include "hivm/Dialect/Companions/Base.td"

def Annotation_Dialect : Companion_Dialect<"annotation"> {
  let summary = "Notes attached to values";
}

def Annotation_MarkOp : Op<Annotation_Dialect, "mark", [MemoryEffects<[MemWrite]>]> {
  let summary = "attaches attributes to a value";
  let description = [{
    Says something about `src` through the op's attributes, or through `keys` paired with
    run-time `values`. It is no instruction: it runs on no pipe and touches no memory. It declares
    a write only so that clean-up passes keep it.

    ```mlir
    annotation.mark %buffer {hivm.multi_buffer = 2 : i32} : memref<64xf32>
    ```
  }];
  let arguments = (ins AnyType:$src, OptionalAttr<StrArrayAttr>:$effects,
                       Variadic<AnyType>:$values, OptionalAttr<StrArrayAttr>:$keys);
  let assemblyFormat = [{
    $src attr-dict (`keys` `=` $keys^)? (`values` `=` `[` $values^ `:` type($values) `]`)?
    `:` type($src)
  }];
  let builders = [OpBuilder<(ins "::mlir::Value":$src), [{ $_state.addOperands(src); }]>];
  let skipDefaultBuilders = 1;
}
