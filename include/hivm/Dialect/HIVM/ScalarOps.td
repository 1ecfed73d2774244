// Ops that the scalar unit runs itself: indices, addresses and control registers.

#ifndef HIVM_SCALAR_OPS_TD
#define HIVM_SCALAR_OPS_TD

include "hivm/Dialect/HIVM/DataOp.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/ViewLikeInterface.td"

class HIVM_QueryOp<string mnemonic, string brief, string meaning, list<Trait> traits = [Pure]>
    : HIVM_Op<mnemonic, traits> {
  let summary = brief;
  let description = meaning # "\n\n```mlir\n%value = hivm.hir." # mnemonic # " -> i64\n```\n";
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict `->` type($result)";
}

def HIVM_GetBlockIdxOp : HIVM_QueryOp<"get_block_idx", "The index of this block",
    "In a mixed kernel, a cube core and its vector cores see the same value.">;
def HIVM_GetBlockNumOp : HIVM_QueryOp<"get_block_num", "The number of blocks launched",
    "A block is one core, or in a mixed kernel a cube core with its vector cores.">;
def HIVM_GetSubBlockIdxOp : HIVM_QueryOp<"get_sub_block_idx",
    "The index of this core in its block", "0 or 1 on a vector core, and 0 on a cube core.">;
def HIVM_GetSubBlockNumOp : HIVM_QueryOp<"get_sub_block_num",
    "The number of cores of this kind in a block",
    "2 on the vector cores of a 1:2 kernel, else 1.">;
def HIVM_GetSysCntOp : HIVM_QueryOp<"get_sys_cnt", "The cycle counter",
    "Kernels read it to time themselves.", []>;
def HIVM_MultiBufferCounterOp : HIVM_QueryOp<"multi_buffer_counter",
    "The number of earlier iterations of the enclosing loop",
    "Keeps counting when the loop is entered again. It picks the slot of a multi-buffer.", []>;

def HIVM_PointerCastOp : HIVM_Op<"pointer_cast", [AttrSizedOperandSegments]> {
  let summary = "A memref at a byte address";
  let description = [{
    Memory planning replaces each allocation with this op. With several addresses it is a
    multi-buffer: each iteration of the loop that owns it takes the next address in turn.

    ```mlir
    %buffer = hivm.hir.pointer_cast(%address) : !row
    %slots = hivm.hir.pointer_cast(%ping, %pong) [%n] : memref<?xf32, #ub>
    ```
  }];
  let arguments = (ins Variadic<I64>:$addrs, Variadic<Index>:$dynamicSizes);
  // The effect keeps a multi-buffer from being hoisted out of the loop that picks its slot.
  let results = (outs Res<AnyMemRef, "", [MemAlloc]>:$result);
  let assemblyFormat = "`(` $addrs `)` (`[` $dynamicSizes^ `]`)? attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def HIVM_BitcastOp : HIVM_Op<"bitcast", [Pure, ViewLikeOpInterface]> {
  let summary = "The same memory with another element type of the same width";
  let description = [{
    Moves no data.

    ```mlir
    %bits = hivm.hir.bitcast %x : !row -> !ints
    ```
  }];
  let arguments = (ins AnyType:$src);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$src `:` type($src) `->` type($result) attr-dict";
  let extraClassDeclaration = "::mlir::Value getViewSource() { return getSrc(); }";
  let hasVerifier = 1;
}

def HIVM_ConvertLayoutOp : HIVM_Op<"convert_layout", [Pure]> {
  let summary = "The same matrix in another layout";
  let description = [{
    Marks where a matrix changes between rows and fractal blocks. The vendor's compiler folds it
    into the transfers around it before it inserts sync.

    ```mlir
    %blocks = hivm.hir.convert_layout %x output_shape [1, 1, 16, 16]
        {srcLayout = #hivm.data_layout<ND>, dstLayout = #hivm.data_layout<zN>}
        : (memref<16x16xf16, #l1>) -> !operand
    ```
  }];
  let arguments = (ins HIVM_Buffer:$source, AnyAttr:$srcLayout, AnyAttr:$dstLayout,
                       DenseI64ArrayAttr:$static_output_shape, Variadic<Index>:$output_shape);
  let results = (outs HIVM_Buffer:$result);
  let assemblyFormat = [{
    $source `output_shape` custom<DynamicIndexList>($output_shape, $static_output_shape)
    attr-dict `:` `(` type($source) `)` `->` type($result)
  }];
}

def HIVM_LoadScalarOp : HIVM_Op<"load_scalar"> {
  let summary = "Reads a scalar through a raw pointer";
  let description = [{
    The address is an LLVM pointer, which names no buffer, so the read cannot be checked.

    ```mlir
    %value = hivm.hir.load_scalar %pointer : !llvm.ptr<1> -> f32
    ```
  }];
  let arguments = (ins AnyType:$addr);
  let results = (outs HIVM_Scalar:$result);
  let assemblyFormat = "attr-dict $addr `:` type($addr) `->` type($result)";
}

//===----------------------------------------------------------------------===//
// State of the core. An instruction sees it as it was at issue, so it needs no flags.
//===----------------------------------------------------------------------===//

def HIVM_SetFFTSBaseAddrOp : HIVM_Op<"set_ffts_base_addr"> {
  let summary = "Tells the core where the cross-core sync unit is";
  let description = [{
    The launcher passes the address as an argument. The model does not need its value.

    ```mlir
    hivm.hir.set_ffts_base_addr %address
    ```
  }];
  let arguments = (ins I64:$ffts_base_addr);
  let assemblyFormat = "attr-dict $ffts_base_addr";
}

def HIVM_SetCtrlOp : HIVM_Op<"set_ctrl"> {
  let summary = "Sets or clears one bit of the control register";
  let description = [{
    The bits choose, among other things, whether conversions saturate.

    ```mlir
    hivm.hir.set_ctrl true at ctrl[48]
    ```
  }];
  let arguments = (ins BoolAttr:$enable, I64Attr:$idx);
  let assemblyFormat = "$enable `at` `ctrl` `[` $idx `]` attr-dict";
  let hasVerifier = 1;
}

def HIVM_SetAtomicOp : HIVM_Op<"set_atomic"> {
  let summary = "Makes later writes to global memory atomic";
  let description = [{
    Applies to stores and to `fixpipe`, until the kind is set to `none`.

    ```mlir
    hivm.hir.set_atomic kind = <add>[type = f32]
    ```
  }];
  let arguments = (ins HIVM_AtomicKindAttr:$kind, OptionalAttr<TypeAttr>:$type);
  let assemblyFormat = "`kind` `=` $kind (`[` `type` `=` $type^ `]`)? attr-dict";
}

def HIVM_DcciOp : HIVM_Op<"dcci"> {
  let summary = "Writes back and invalidates lines of the scalar cache";
  let description = [{
    Scalar access to global memory goes through a cache that nothing else keeps coherent.

    ```mlir
    hivm.hir.dcci(<single_cache_line>, <out>, %x : !array)
    ```
  }];
  let arguments = (ins HIVM_DcciModeAttr:$mode, HIVM_DataCacheKindAttr:$dataCacheKind,
                       Optional<AnyMemRef>:$ptr);
  let assemblyFormat = "attr-dict `(` $mode `,` $dataCacheKind (`,` $ptr^ `:` type($ptr))? `)`";
}

class HIVM_BareOp<string mnemonic, string brief, string meaning> : HIVM_Op<mnemonic> {
  let summary = brief;
  let description = meaning # "\n\n```mlir\nhivm.hir." # mnemonic # "\n```\n";
  let assemblyFormat = "attr-dict";
}

def HIVM_SetMaskNormOp : HIVM_BareOp<"set_mask_norm", "Resets the vector unit's mask mode",
    "The vendor's library relies on it. It changes nothing in the model.">;
def HIVM_InitDebugOp : HIVM_BareOp<"init_debug", "Opens the device's print buffer",
    "Comes before the first `debug`. It changes nothing in the model.">;
def HIVM_FinishDebugOp : HIVM_BareOp<"finish_debug", "Flushes the device's print buffer",
    "Comes after the last `debug`. It changes nothing in the model.">;

def HIVM_AnchorOp : HIVM_Op<"anchor"> {
  let summary = "Marks the same place in both halves of a mixed kernel";
  let description = [{
    The vendor's compiler puts cross-core sync at these marks. They do nothing.

    ```mlir
    hivm.hir.anchor {id = 4 : i64}
    ```
  }];
  let arguments = (ins I64Attr:$id, OptionalAttr<HIVM_CoreTypeAttr>:$tcore_type);
  let assemblyFormat = "attr-dict";
}

def HIVM_DebugOp : HIVM_DataOp<"debug", "S",
    (ins StrAttr:$debugtype, StrAttr:$prefix, BoolAttr:$hex, In<"Whole", HIVM_BufferOrScalar>:$arg,
         OptionalAttr<HIVM_CoreTypeAttr>:$tcoretype,
         OptionalAttr<HIVM_AddressSpaceAttr>:$memscope)> {
  let summary = "Prints a value, or asserts that it is true";
  let description = [{
    `debugtype` is `"print"` or `"assert"`. The op drains every pipe before it reads, so it needs
    no flags, and it can hide a race that appears once it is removed.

    ```mlir
    hivm.hir.debug {debugtype = "print", prefix = "x: ", hex = false} %x : !row
    ```
  }];
  let results = (outs);
  let assemblyFormat = "attr-dict $arg `:` type($arg)";
}

#endif // HIVM_SCALAR_OPS_TD
