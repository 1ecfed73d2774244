// Ops that reach global memory through computed offsets. They run on V, although they leave the
// chip, and the view that they are given is only a base address.

#ifndef HIVM_INDEXED_OPS_TD
#define HIVM_INDEXED_OPS_TD

include "hivm/Dialect/HIVM/DataOp.td"

class HIVM_IndexedOp<string mnemonic, dag args, string format, list<Trait> traits = []>
    : HIVM_DataOp<mnemonic, "V", args, traits> {
  let assemblyFormat = format # " attr-dict" # Syntax<>.results;
}

// `%a : type, %b : type`, where a name in brackets is a list.
class Typed<list<string> names> {
  string format = !interleave(!foreach(n, names, !if(!eq(!substr(n, 0, 1), "["),
      "`[` $" # !substr(n, 1, !sub(!size(n), 2)) # " `:` type($" #
          !substr(n, 1, !sub(!size(n), 2)) # ") `]`",
      "$" # n # " `:` type($" # n # ")")), " `,` ");
}
class Clause<string keyword, list<string> names, string optional = ""> {
  string format = "`" # keyword # "` `(` " # Typed<names>.format # optional # " `)` ";
}

defvar MaybeMask = " (`,` $mask^ `:` type($mask))?";
defvar MaybeMaskAndOther = MaybeMask # " (`,` $other^ `:` type($other))?";
defvar Integers = Variadic<HIVM_Integer>;
defvar CacheHints = (ins OptionalAttr<AnyAttr>:$cache,
                         OptionalAttr<HIVM_EvictionPolicyAttr>:$evict);

def HIVM_IndirectLoadOp : HIVM_IndexedOp<"indirect_load",
    (ins In<"Unbounded">:$src, In<>:$offsets, Out<>:$dst, OptionalIn<>:$mask, OptionalIn<>:$other,
         OptionalAttr<BoolAttr>:$isVolatile),
    Clause<"ins", ["src", "offsets"], MaybeMaskAndOther>.format # Clause<"outs", ["dst"]>.format,
    [AttrSizedOperandSegments]> {
  let summary = "Loads each element from its own offset (dav-3510)";
  let description = [{
    `dst[i]` is `src[offsets[i]]` where `mask[i]` holds, and `other[i]` elsewhere.

    ```mlir
    hivm.hir.indirect_load ins(%x : !array, %at : !ints) outs(%y : !row)
    ```
  }];
}

def HIVM_IndirectStoreOp : HIVM_IndexedOp<"indirect_store",
    (ins Out<"Unbounded">:$dst, In<>:$offsets, In<>:$src, OptionalIn<>:$mask),
    Clause<"ins", ["src", "offsets"], MaybeMask>.format # Clause<"outs", ["dst"]>.format> {
  let summary = "Stores each element at its own offset";
  let description = [{
    `dst[offsets[i]]` becomes `src[i]` where `mask[i]` holds.

    ```mlir
    hivm.hir.indirect_store ins(%x : !row, %at : !ints, %keep : !mask) outs(%y : !array)
    ```
  }];
}

def HIVM_StrideLoadOp : HIVM_IndexedOp<"stride_load",
    (ins In<"Unbounded">:$src, Out<>:$dst, HIVM_Integer:$offset, HIVM_Scalar:$other,
         Integers:$stride, Integers:$numel),
    Syntax<>.insOuts # Clause<"offset", ["offset"]>.format # Clause<"other", ["other"]>.format #
    Clause<"strides", ["[stride]"]>.format # Clause<"numels", ["[numel]"]>.format,
    [SameVariadicOperandSize]> {
  let summary = "Loads elements that lie a stride apart (dav-3510)";
  let description = [{
    Reads `numel` elements in each dimension, from `offset` on. The rest of `dst` becomes `other`.

    ```mlir
    hivm.hir.stride_load ins(%x : !array) outs(%y : !row) offset(%start : i64) other(%zero : f32)
        strides([%step : i64]) numels([%count : i64])
    ```
  }];
}

def HIVM_StrideStoreOp : HIVM_IndexedOp<"stride_store",
    (ins Out<"Unbounded">:$dst, In<"Part">:$src, HIVM_Integer:$offset, Integers:$stride,
         Integers:$numel),
    Syntax<>.insOuts # Clause<"offset", ["offset"]>.format #
    Clause<"strides", ["[stride]"]>.format # Clause<"numels", ["[numel]"]>.format,
    [SameVariadicOperandSize]> {
  let summary = "Stores elements a stride apart (dav-3510)";
  let description = [{
    Writes `numel` elements in each dimension, from `offset` on.

    ```mlir
    hivm.hir.stride_store ins(%x : !row) outs(%y : !array) offset(%start : i64)
        strides([%step : i64]) numels([%count : i64])
    ```
  }];
}

def HIVM_EmbeddingGatherOp : HIVM_IndexedOp<"embedding_gather",
    (ins In<"Unbounded">:$src, In<>:$index, Out<"Part">:$dst, HIVM_Integer:$bound,
         Integers:$offsets, Integers:$numels),
    Clause<"ins", ["src", "index", "bound", "[offsets]", "[numels]"]>.format #
    Clause<"outs", ["dst"]>.format,
    [SameVariadicOperandSize]> {
  let summary = "Loads rows of a table by index (dav-3510)";
  let description = [{
    The table has `bound` rows. `dst` is the tile at `offsets` of a result of shape `numels`.

    ```mlir
    hivm.hir.embedding_gather ins(%table : !array, %at : memref<16xi32, #ub>, %rows : i32,
        [%top, %left : i32, i32], [%height, %width : i32, i32]) outs(%y : !tile)
    ```
  }];
}

def HIVM_GatherTOp : HIVM_IndexedOp<"gatherT",
    (ins In<"Unbounded">:$src, In<>:$index, Out<"Part">:$dst, HIVM_Integer:$bound,
         HIVM_Integer:$dim, Integers:$src_stride, Integers:$index_shape, Integers:$offsets),
    Clause<"ins", ["src", "index", "bound", "dim", "[src_stride]", "[index_shape]",
                   "[offsets]"]>.format # Clause<"outs", ["dst"]>.format,
    [SameVariadicOperandSize]> {
  let summary = "Gathers from global memory along one dimension (dav-3510)";
  let description = [{
    Each element comes from the same place in `src`, except along `dim`, where `index` gives a
    position below `bound`. `index` is the tile at `offsets` of an array of shape `index_shape`.

    ```mlir
    hivm.hir.gatherT ins(%x : !array, %at : !ints, %limit : i32, %axis : i32, [%step : i32],
        [%count : i32], [%start : i32]) outs(%y : !row)
    ```
  }];
}

def HIVM_ScatterTOp : HIVM_IndexedOp<"scatterT",
    (ins Out<"Unbounded">:$dst, In<"Part">:$value, In<>:$index_tile, HIVM_Integer:$index_boundary,
         HIVM_Integer:$dim, Integers:$dst_stride, Integers:$index_shape, Integers:$offsets),
    Clause<"ins", ["dst", "value", "index_tile", "index_boundary", "dim", "[dst_stride]",
                   "[index_shape]", "[offsets]"]>.format,
    [AttrSizedOperandSegments]> {
  let summary = "Scatters to global memory along one dimension (dav-3510)";
  let description = [{
    The reverse of `gatherT`.

    ```mlir
    hivm.hir.scatterT ins(%y : !array, %x : !row, %at : !ints, %limit : i32, %axis : i32,
        [%step : i32], [%count : i32], [%start : i32])
    ```
  }];
}

def HIVM_IndexPutOp : HIVM_IndexedOp<"index_put",
    (ins Out<"Unbounded">:$dst, In<>:$index, In<"Part">:$value, HIVM_Integer:$scatter_dim,
         HIVM_Integer:$bound, Integers:$end_offset, Integers:$start_offset, Integers:$dst_stride),
    Clause<"ins", ["dst", "index", "value", "scatter_dim", "bound", "[end_offset]",
                   "[start_offset]", "[dst_stride]"]>.format,
    [SameVariadicOperandSize]> {
  let summary = "Stores whole slices by index (dav-3510)";
  let description = [{
    Slice `i` of `value` along `scatter_dim` goes to slice `index[i]` of `dst`. In the other
    dimensions it covers `start_offset` up to `end_offset`.

    ```mlir
    hivm.hir.index_put ins(%y : !array, %at : memref<16xi32, #ub>, %x : !tile, %axis : i32,
        %limit : i32, [%bottom, %right : i32, i32], [%top, %left : i32, i32],
        [%pitch, %one : i32, i32])
    ```
  }];
}

def HIVM_GatherLoadOp : HIVM_IndexedOp<"gather_load",
    !con((ins In<"Unbounded">:$base, In<>:$indices, HIVM_Integer:$burst_len, OptionalIn<>:$mask,
              OptionalIn<>:$other, Out<>:$dst, OptionalAttr<BoolAttr>:$isVolatile), CacheHints),
    Clause<"ins", ["base", "indices", "burst_len"], MaybeMaskAndOther>.format #
    Clause<"outs", ["dst"]>.format,
    [SameVariadicOperandSize]> {
  let summary = "An `indirect_load` that knows its offsets come in runs";
  let description = [{
    `burst_len` is the length of the runs. The vendor's compiler uses it on tensors.

    ```mlir
    hivm.hir.gather_load ins(%x : !array, %at : !ints, %run : i32) outs(%y : !row)
    ```
  }];
}

def HIVM_ScatterStoreOp : HIVM_IndexedOp<"scatter_store",
    !con((ins In<>:$indices, In<>:$data, HIVM_Integer:$burst_len, OptionalIn<>:$mask,
              Out<"Unbounded">:$base), CacheHints),
    Clause<"ins", ["indices", "data", "burst_len"], MaybeMask>.format #
    Clause<"outs", ["base"]>.format> {
  let summary = "An `indirect_store` that knows its offsets come in runs";
  let description = [{
    `burst_len` is the length of the runs. The vendor's compiler uses it on tensors.

    ```mlir
    hivm.hir.scatter_store ins(%at : !ints, %x : !row, %run : i32) outs(%y : !array)
    ```
  }];
}

def HIVM_LocalLoadOp : HIVM_IndexedOp<"local_load", (ins In<>:$addr),
    Clause<"ins", ["addr"]>.format> {
  let summary = "Reads UB into the registers of SIMT threads (dav-3510)";
  let description = [{
    The tensor stands for the threads' registers.

    ```mlir
    %values = hivm.hir.local_load ins(%x : !row) -> tensor<64xf32>
    ```
  }];
}

def HIVM_LocalStoreOp : HIVM_IndexedOp<"local_store", (ins Out<>:$addr, AnyRankedTensor:$data),
    Clause<"ins", ["addr", "data"]>.format> {
  let summary = "Writes the registers of SIMT threads to UB (dav-3510)";
  let description = [{
    The reverse of `local_load`.

    ```mlir
    hivm.hir.local_store ins(%y : !row, %values : tensor<64xf32>)
    ```
  }];
}

#endif // HIVM_INDEXED_OPS_TD
