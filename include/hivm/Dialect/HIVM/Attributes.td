// The attributes and enums of the hivm dialect.

#ifndef HIVM_ATTRIBUTES_TD
#define HIVM_ATTRIBUTES_TD

include "hivm/Dialect/HIVM/Dialect.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

//===----------------------------------------------------------------------===//
// Attributes that hold the target description's own types
//===----------------------------------------------------------------------===//

class HIVM_ValueAttr<string name, string keyword, string type> : AttrDef<HIVM_Dialect, name> {
  let mnemonic = keyword;
  let parameters = (ins type:$value);
  let hasCustomAssemblyFormat = 1;
  let returnType = type;
  let convertFromStorage = "$_self.getValue()";
  let constBuilderCall = "::hivm::" # name # "Attr::get($_builder.getContext(), $0)";
}

def HIVM_PipeAttr : HIVM_ValueAttr<"Pipe", "pipe", "::hivm::Pipe"> {
  let summary = "an instruction queue of a core";
  let description = [{
    One of `PIPE_S`, `PIPE_V`, `PIPE_M`, `PIPE_MTE1`, `PIPE_MTE2`, `PIPE_MTE3` and `PIPE_FIX`, or
    `PIPE_ALL` in a barrier. `PIPE_MTE4`, `PIPE_MTE5`, `PIPE_V2`, `VIRTUAL_PIPE_MTE2_L1A`,
    `VIRTUAL_PIPE_MTE2_L1B`, `PIPE_NUM` and `PIPE_UNASSIGNED` parse, but no core has them.
  }];
}

def HIVM_AddressSpaceAttr : HIVM_ValueAttr<"AddressSpace", "address_space", "::hivm::Space"> {
  let summary = "the memory that a memref lies in";
  let description = [{
    `gm` is global memory, `ub` a vector core's buffer, and `cbuf` a cube core's L1. `ca`, `cb`
    and `cc` are L0A, L0B and L0C. `ssbuf` is shared by a group of cores, and `zero` is the same
    as naming no space.
  }];
}

def HIVM_EventAttr : HIVM_ValueAttr<"Event", "event", "unsigned"> {
  let summary = "the id of a flag between two pipes";
  let description = [{
    `EVENT_ID0` to `EVENT_ID7`. A larger number parses, so that it can be reported as a bad id.
  }];
}

def HIVM_CoreRatioAttr : AttrDef<HIVM_Dialect, "CoreRatio"> {
  let mnemonic = "core_ratio";
  let summary = "the cube and vector cores in one block of a mixed kernel";
  let parameters = (ins "unsigned":$cube, "unsigned":$vector);
  let assemblyFormat = "`<` $cube `,` $vector `>`";
}

//===----------------------------------------------------------------------===//
// Enums
//===----------------------------------------------------------------------===//

// A case has the same name in C++ as in the IR, with an underscore after a C++ keyword.
class HIVM_Enum<string name, string summary, list<string> keywords>
    : I32EnumAttr<name, summary, !foreach(i, !range(keywords), I32EnumAttrCase<
          keywords[i] # !if(!or(!eq(keywords[i], "and"), !eq(keywords[i], "or"),
                                !eq(keywords[i], "xor")), "_", ""), i, keywords[i]>)> {
  let cppNamespace = "::hivm";
  let genSpecializedAttr = 0;
  let description = "One of `" # !interleave(keywords, "`, `") # "`.";
}

class HIVM_EnumAttr<string name, string keyword, string summary, list<string> keywords>
    : EnumAttr<HIVM_Dialect, HIVM_Enum<name, summary, keywords>, keyword> {
  let assemblyFormat = "`<` $value `>`";
}

def HIVM_CoreTypeAttr : HIVM_EnumAttr<"CoreType", "tcore_type",
    "the core that runs an op or a scope", ["CUBE", "VECTOR", "CUBE_OR_VECTOR", "CUBE_AND_VECTOR"]>;
def HIVM_FuncCoreTypeAttr : HIVM_EnumAttr<"FuncCoreType", "func_core_type",
    "the core that runs a function", ["AIC", "AIV", "MIX", "AIC_OR_AIV"]>;
def HIVM_ModuleCoreTypeAttr : HIVM_EnumAttr<"ModuleCoreType", "module_core_type",
    "the cores that a module uses", ["AIC", "AIV", "MIX"]>;
def HIVM_SyncBlockModeAttr : HIVM_EnumAttr<"SyncBlockMode", "sync_block_mode",
    "the cores that meet at a barrier",
    ["ALL_CUBE", "ALL_VECTOR", "ALL_SUB_VECTOR", "BARRIER_CUBE", "BARRIER_VECTOR", "ALL"]>;
def HIVM_SyncInstrModeAttr : HIVM_EnumAttr<"SyncInstrMode", "sync_block_instr_mode",
    "the cores that a cross-core flag joins",
    ["INTER_BLOCK_SYNCHRONIZATION", "INTER_SUBBLOCK_SYNCHRONIZATION",
     "INTRA_BLOCK_SYNCHRONIZATION"]>;
def HIVM_UnitFlagAttr : HIVM_EnumAttr<"UnitFlag", "unit_flag",
    "how an op uses the full bits of L0C",
    ["DISABLED", "RESERVED", "ENABLED_WITHOUT_UPDATE", "ENABLED_WITH_UPDATE"]>;

def HIVM_PadModeAttr : HIVM_EnumAttr<"PadMode", "padmode",
    "what fills the rest of a 32-byte block", ["PadNull", "PadFirstElem", "PadValue"]>;
def HIVM_AtomicKindAttr : HIVM_EnumAttr<"AtomicKind", "atomic_kind",
    "how a write combines with what is in memory",
    ["none", "add", "max", "min", "and", "or", "xor", "umax", "umin"]>;
def HIVM_EvictionPolicyAttr : HIVM_EnumAttr<"EvictionPolicy", "eviction_policy",
    "a hint for the L2 cache", ["EvictNormal", "EvictFirst", "EvictLast"]>;
def HIVM_DcciModeAttr : HIVM_EnumAttr<"DcciMode", "DCCIMode",
    "how much of the scalar cache to flush", ["single_cache_line", "all_cache_lines"]>;
def HIVM_DataCacheKindAttr : HIVM_EnumAttr<"DataCacheKind", "DataCacheKind",
    "which lines of the scalar cache to flush", ["all", "ub", "out", "atomic"]>;

def HIVM_DmaModeAttr : HIVM_EnumAttr<"DmaMode", "dma_mode",
    "the layout in which a result leaves L0C", ["nz2nd", "nz2dn", "normal"]>;
def HIVM_DualDstModeAttr : HIVM_EnumAttr<"DualDstMode", "fixpipe_dual_dst_mode",
    "how a result is shared between two vector cores", ["NO_DUAL", "ROW_SPLIT", "COLUMN_SPLIT"]>;
def HIVM_SubBlockAttr : HIVM_EnumAttr<"SubBlock", "fixpipe_sub_block",
    "the vector core that receives a result", ["sub_block_0", "sub_block_1"]>;
def HIVM_PreQuantModeAttr : HIVM_EnumAttr<"PreQuantMode", "fixpipe_pre_quant_mode",
    "the conversion of a result on its way out of L0C",
    ["NO_QUANT", "F322F16", "S322I8", "QF322F32_PRE", "F322BF16"]>;
def HIVM_PreReluModeAttr : HIVM_EnumAttr<"PreReluMode", "fixpipe_pre_relu_mode",
    "the activation of a result on its way out of L0C",
    ["NO_RELU", "NORMAL_RELU", "LEAKY_RELU", "P_RELU"]>;
def HIVM_DescaleModeAttr : HIVM_EnumAttr<"DescaleMode", "descale_mode",
    "how a product is rescaled", ["DescaleNull", "DescalePerChannel", "DescalePerTensor"]>;

def HIVM_RoundModeAttr : HIVM_EnumAttr<"RoundMode", "round_mode", "how a conversion rounds",
    ["rint", "round", "floor", "ceil", "trunc", "odd", "truncwithoverflow"]>;
def HIVM_CastKindAttr : HIVM_EnumAttr<"CastKind", "cast", "how a conversion reads integers",
    ["cast_signed", "cast_unsigned", "bitcast"]>;
def HIVM_UnsignedModeAttr : HIVM_EnumAttr<"UnsignedMode", "unsigned_mode",
    "the signedness on each side of a conversion", ["si2si", "si2ui", "ui2si", "ui2ui"]>;
def HIVM_CompareModeAttr : HIVM_EnumAttr<"CompareMode", "compare_mode", "a comparison",
    ["eq", "ne", "lt", "gt", "ge", "le"]>;
def HIVM_ReduceKindAttr : HIVM_EnumAttr<"ReduceKind", "reduce_op", "what a reduction computes",
    ["none", "sum", "prod", "max", "min", "max_with_index_left", "max_with_index_right",
     "min_with_index_left", "min_with_index_right", "max_with_index", "min_with_index", "any",
     "all", "xori", "ori", "andi"]>;
def HIVM_DeinterleaveModeAttr : HIVM_EnumAttr<"DeinterleaveMode", "deinterleave_mode",
    "the channels to extract", ["CHANNEL_0", "CHANNEL_1", "ALL_CHANNELS"]>;

def HIVM_UnitFlagArrayAttr : TypedArrayAttrBase<HIVM_UnitFlagAttr, "array of unit flag modes">;

#endif // HIVM_ATTRIBUTES_TD
