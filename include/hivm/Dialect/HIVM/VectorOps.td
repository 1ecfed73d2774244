// Vector ops that move data between places: broadcasts, reductions, scans and shuffles.

#ifndef HIVM_VECTOR_OPS_TD
#define HIVM_VECTOR_OPS_TD

include "hivm/Dialect/HIVM/DataOp.td"

class HIVM_VectorOp<string mnemonic, dag args, string format, list<Trait> traits = [],
                    string pipe = "V"> : HIVM_DataOp<mnemonic, pipe, args, traits> {
  let assemblyFormat = format # Syntax<>.results;
  let hasVerifier = 1;
}

defvar Head = "attr-dict " # Syntax<>.insOuts;

def HIVM_VBrcOp : HIVM_VectorOp<"vbrc",
    (ins In<"Whole", HIVM_BufferOrScalar>:$src, Out<>:$dst, Scratch:$temp_buffer,
         Dimensions:$broadcast_dims),
    Head # Syntax<>.temp # "(`broadcast_dims` `=` $broadcast_dims^)?", [], ""> {
  let runsOn = "V or MTE2";
  let phasesBody = DescribedPhases;
  let summary = "Fills a buffer with a scalar, or repeats dimensions of size 1";
  let description = [{
    Runs on V, except that filling L1 runs on the cube core's MTE2.

    ```mlir
    hivm.hir.vbrc ins(%zero : f32) outs(%y : !tile)
    hivm.hir.vbrc ins(%x : memref<16x1xf32, #ub>) outs(%y : !tile) broadcast_dims = [1]
    ```
  }];
}

def HIVM_VArangeOp : HIVM_VectorOp<"varange",
    (ins Out<>:$dst, Optional<Index>:$offset, Variadic<Index>:$strides),
    [{attr-dict (`offset` `[` $offset^ `]`)? `strides` `[` $strides `]`
      `outs` `(` $dst `:` type($dst) `)`}], [AttrSizedOperandSegments]> {
  let summary = "Fills a buffer with a linear function of its indices";
  let description = [{
    Each element is `offset` plus the sum of its indices times `strides`.

    ```mlir
    hivm.hir.varange offset[%i] strides[%n] outs(%y : !ints)
    ```
  }];
}

def HIVM_VReduceOp : HIVM_VectorOp<"vreduce",
    (ins In<>:$src, Outs<>:$dst, Scratch:$temp_buffer, HIVM_ReduceKindAttr:$arith,
         OptionalAttr<BoolAttr>:$unsigned_src, OptionalAttr<BoolAttr>:$tie_break_left,
         DenseI64ArrayAttr:$reduce_dims, OptionalIn<>:$indices),
    [{attr-dict $arith `ins` `(` $src `:` type($src) `)`
      (`indices` `(` $indices^ `:` type($indices) `)`)? `outs` `(` $dst `:` type($dst) `)`}] #
    Syntax<>.temp # [{(`unsigned_src` `=` $unsigned_src^)? (`tie_break_left` `=` $tie_break_left^)?
      `reduce_dims` `=` $reduce_dims}], [AttrSizedOperandSegments]> {
  let summary = "Reduces dimensions to size 1";
  let description = [{
    The kinds `*_with_index*` have a second output: the position of the winner, or the element of
    `indices` there. A tie goes to the first, unless the kind ends in `_right` or `tie_break_left`
    is false.

    ```mlir
    hivm.hir.vreduce <sum> ins(%x : !tile) outs(%y : memref<16x1xf32, #ub>) reduce_dims = [1]
    ```
  }];
}

class HIVM_ScanOp<string mnemonic, string what, dag options = (ins)> : HIVM_VectorOp<mnemonic,
    !con((ins In<>:$src, Out<>:$dst, Scratch:$temp_buffer, DenseI64ArrayAttr:$cum_dims,
              OptionalAttr<BoolAttr>:$reverse), options),
    Head # Syntax<>.temp # "`cum_dims` `=` $cum_dims (`reverse` `=` $reverse^)?"> {
  let summary = "The running " # what # " along a dimension";
  let description = "Each element becomes the " # what # " of itself and those before it, or " #
      "with `reverse` those after it.\n\n```mlir\nhivm.hir." # mnemonic #
      " ins(%x : !row) outs(%y : !row) cum_dims = [0] reverse = false\n```\n";
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() {
      return verifyAlong(*this, "cum_dims", getCumDims());
    }
  }];
}

def HIVM_VCumsumOp : HIVM_ScanOp<"vcumsum", "sum">;
def HIVM_VCumprodOp : HIVM_ScanOp<"vcumprod", "product">;
def HIVM_VCummaxOp : HIVM_ScanOp<"vcummax", "maximum", (ins DefaultBool<"true">:$propagate_nan)>;
def HIVM_VCumminOp : HIVM_ScanOp<"vcummin", "minimum", (ins DefaultBool<"true">:$propagate_nan)>;

def HIVM_VSortOp : HIVM_VectorOp<"vsort",
    (ins In<>:$src, Outs<>:$dst, Scratch:$temp_buffer, BoolAttr:$descending, I64Attr:$sort_axis),
    Head # "`descending` `=` $descending `sort_axis` `=` $sort_axis " # Syntax<>.temp,
    [AttrSizedOperandSegments]> {
  let summary = "Sorts along a dimension";
  let description = [{
    A second output receives the position that each element came from. Axis -1 is the last.

    ```mlir
    hivm.hir.vsort ins(%x : !row) outs(%y, %z : !row, !ints) descending = true sort_axis = 0
    ```
  }];
}

def HIVM_VTransposeOp : HIVM_VectorOp<"vtranspose",
    (ins In<>:$src, Out<>:$dst, Scratch:$temp_buffer, Dimensions:$permutation,
         DefaultBool<"false">:$disable_align),
    Head # Syntax<>.temp #
    "(`permutation` `=` $permutation^)? (`disable_align` `=` $disable_align^)?"> {
  let summary = "Permutes dimensions";
  let description = [{
    Dimension `i` of `dst` is dimension `permutation[i]` of `src`.

    ```mlir
    hivm.hir.vtranspose ins(%x : !tile) outs(%y : !tile) permutation = [1, 0]
    ```
  }];
}

def HIVM_VFlipOp : HIVM_VectorOp<"vflip", (ins In<>:$src, Out<>:$dst, I64Attr:$flip_axis),
    Head # "`flip_axis` `=` $flip_axis"> {
  let summary = "Reverses a dimension";
  let description = [{
    The first element along `flip_axis` becomes the last.

    ```mlir
    hivm.hir.vflip ins(%x : !tile) outs(%y : !tile) flip_axis = 1
    ```
  }];
}

def HIVM_VInterleaveOp : HIVM_VectorOp<"vinterleave",
    (ins Ins<>:$src, Out<>:$dst, Scratch:$temp_buffer, I64Attr:$interleave_channel_nums),
    Head # "`interleave_channel_nums` `=` $interleave_channel_nums " # Syntax<>.temp,
    [AttrSizedOperandSegments]> {
  let summary = "Merges buffers by taking an element from each in turn";
  let description = [{
    Works along the last dimension.

    ```mlir
    hivm.hir.vinterleave ins(%a, %b : !row, !row) outs(%y : memref<128xf32, #ub>)
        interleave_channel_nums = 2
    ```
  }];
}

def HIVM_VDeinterleaveOp : HIVM_VectorOp<"vdeinterleave",
    (ins In<"Part">:$src, Outs<>:$dst, DefaultValuedAttr<I64Attr, "2">:$channel_num,
         DefaultValuedAttr<HIVM_DeinterleaveModeAttr,
                           "::hivm::DeinterleaveMode::ALL_CHANNELS">:$index_mode),
    Head # "(`channel_num` `=` $channel_num^)? (`index_mode` `=` $index_mode^)?"> {
  let summary = "Extracts every n-th element";
  let description = [{
    Reads the last dimension as groups of `channel_num`, and gives one member of each group to
    each output. If the output is as long as `src`, the strides of `src` already skip the other
    channels, and the op is a copy.

    ```mlir
    hivm.hir.vdeinterleave ins(%x : memref<128xf32, #ub>) outs(%y : !row) index_mode = <CHANNEL_1>
    ```
  }];
}

def HIVM_VConcatOp : HIVM_VectorOp<"vconcat", (ins I64Attr:$dim, Ins<>:$src, Out<>:$dst),
    "`dim` `(` $dim `)` attr-dict " # Syntax<>.insOuts> {
  let summary = "Joins buffers along a dimension";
  let description = [{
    The inputs follow each other in `dst`, in order.

    ```mlir
    hivm.hir.vconcat dim(0) ins(%a, %b : !row, !row) outs(%y : memref<128xf32, #ub>)
    ```
  }];
}

def HIVM_VPadOp : HIVM_VectorOp<"vpad",
    (ins In<>:$src, Out<>:$dst, HIVM_Scalar:$pad_value, Variadic<Index>:$low,
         Variadic<Index>:$high, DenseI64ArrayAttr:$static_low, DenseI64ArrayAttr:$static_high),
    Head # [{`low` `` custom<DynamicIndexList>($low, $static_low)
      `high` `` custom<DynamicIndexList>($high, $static_high)
      `pad_value` $pad_value `:` type($pad_value)}], [AttrSizedOperandSegments]> {
  let summary = "Surrounds a buffer with a value";
  let description = [{
    `low` and `high` give the number of elements before and after `src` in each dimension.

    ```mlir
    hivm.hir.vpad ins(%x : memref<60xf32, #ub>) outs(%y : !row) low[1] high[3] pad_value %zero : f32
    ```
  }];
}

def HIVM_VGatherOp : HIVM_VectorOp<"vgather",
    (ins In<"Part">:$src, In<>:$indices, Out<>:$dst, Scratch:$temp_buffer,
         OptionalAttr<I64Attr>:$gather_axis),
    [{attr-dict `ins` `(` $src `:` type($src) `)` `indices` `(` $indices `:` type($indices) `)`
      `outs` `(` $dst `:` type($dst) `)`}] # Syntax<>.temp # "(`gather_axis` `=` $gather_axis^)?"> {
  let summary = "Picks elements by index";
  let description = [{
    Each element of `dst` comes from the same place in `src`, except along `gather_axis`, where
    `indices` gives the position. The default axis is the last.

    ```mlir
    hivm.hir.vgather ins(%x : !row) indices(%at : !ints) outs(%y : !row)
    ```
  }];
}

def HIVM_VGatherMaskOp : HIVM_VectorOp<"vgathermask",
    (ins In<>:$src, In<>:$mask, Outs<"Part">:$dst),
    [{attr-dict `ins` `(` $src `:` type($src) `)` `mask` `(` $mask `:` type($mask) `)`
      `outs` `(` $dst `:` type($dst) `)`}]> {
  let summary = "Packs the elements that a mask selects";
  let description = [{
    They go to the front of the first output. The second receives their number.

    ```mlir
    hivm.hir.vgathermask ins(%x : !row) mask(%keep : !mask)
        outs(%y, %count : !row, memref<1xi32, #ub>)
    ```
  }];
}

def HIVM_VMulextendedOp : HIVM_VectorOp<"vmulextended",
    (ins Ins<>:$src, Outs<>:$dst, Scratch:$temp_buffer), Head # Syntax<>.temp,
    [AttrSizedOperandSegments]> {
  let summary = "Multiplies 16-bit integers into two halves";
  let description = [{
    The two outputs receive the halves of each 32-bit product.

    ```mlir
    hivm.hir.vmulextended ins(%a, %b : memref<64xi16, #ub>, memref<64xi16, #ub>)
        outs(%y, %z : memref<64xi16, #ub>, memref<64xi16, #ub>)
    ```
  }];
}

#endif // HIVM_VECTOR_OPS_TD
