// The `ave` dialect and its attributes.

#ifndef HIVM_COMPANIONS_AVEATTRS_TD
#define HIVM_COMPANIONS_AVEATTRS_TD

include "hivm/Dialect/Companions/Base.td"

def AVE_Dialect : Companion_Dialect<"ave"> {
  let summary = "The register instructions of a dav-3510 vector function";
  let description = [{
    The vendor's last form of a vector function. A register holds 256 bytes and is a 1-D vector; a
    mask is a vector of `i1`. Most ops take a mask, and compute only the lanes that it selects.
    Only loads and stores touch memory, always UB, and a whole function counts as one instruction
    of the V pipe.

    Attributes that say where lanes sit in a register, such as `#ave.func_dist_type<pb32>`, are
    kept as text.
  }];
  let dependentDialects = ["::hivm::HIVMDialect"];
}

class AVE_EnumAttr<string name, string mnemonic, string summary, list<string> spellings>
    : Companion_EnumAttr<AVE_Dialect, Companion_Enum<AVE_Dialect, name, summary, spellings>,
                         mnemonic>;

def AVE_LoadDistAttr : AVE_EnumAttr<"LoadDist", "load_dist",
    "how a load spreads elements over lanes",
    ["NORM", "BRC_B8", "BRC_B16", "BRC_B32", "BRC_B64", "US", "US_B8", "US_B16", "DS", "DS_B8",
     "DS_B16", "BDINTLV", "DINTLV_B8", "DINTLV_B16", "DINTLV_B32", "UNPK_B8", "UNPK_B16",
     "UNPK_B32", "UNPK4_B8", "BLK", "E2B_B16", "E2B_B32", "SPLT4CHN_B8", "SPLT2CHN_B8",
     "SPLT2CHN_B16", "PK"]>;

def AVE_StoreDistAttr : AVE_EnumAttr<"StoreDist", "store_dist",
    "how a store takes elements from lanes",
    ["NORM_B8", "NORM_B16", "NORM_B32", "NORM_B64", "ONEPT_B8", "ONEPT_B16", "ONEPT_B32",
     "ONEPT_B64", "PK_B16", "PK_B32", "PK_B64", "PK4_B32", "INTLV_B8", "INTLV_B16", "INTLV_B32",
     "MRG4CHN_B8", "MRG2CHN_B8", "MRG2CHN_B16"]>;

def AVE_PgePatternAttr : AVE_EnumAttr<"PgePattern", "pge_pattern",
    "the lanes that a constant mask selects",
    ["ALL", "VL1", "VL2", "VL3", "VL4", "VL8", "VL16", "VL32", "VL64", "VL128", "M3", "M4", "H",
     "Q", "ALLF"]>;

def AVE_MaskWidthAttr : AVE_EnumAttr<"MaskWidth", "mask_type",
    "the width of the lanes that a mask governs",
    ["undef", "b8", "b16", "b32"]>;

def AVE_PregCastModeAttr : AVE_EnumAttr<"PregCastMode", "preg_cast_mode",
    "how a mask changes its lane width",
    ["UNPK_B8", "UNPK_B16", "UNPK4_B8", "PK_B16", "PK_B32", "PK4_B32"]>;

def AVE_PartAttr : AVE_EnumAttr<"Part", "vcvt_part_type",
    "the narrow lanes that a 2:1 cast uses",
    ["part_even", "part_odd"]>;

def AVE_QuarterAttr : AVE_EnumAttr<"Quarter", "vcvt_pp_type",
    "the narrow lanes that a 4:1 cast uses",
    ["pp0", "pp1", "pp2", "pp3"]>;

def AVE_DirectionAttr : AVE_EnumAttr<"Direction", "vci_type",
    "which way a sequence counts",
    ["INCREASE", "DECREASE"]>;

def AVE_CmpTypeAttr : AVE_EnumAttr<"CmpType", "cmp_type",
    "a comparison; a leading U makes it unsigned",
    ["EQ", "NE", "GT", "GE", "LT", "LE", "ULE", "UGE", "ULT", "UGT"]>;

def AVE_CombiningKindAttr : AVE_EnumAttr<"CombiningKind", "kind",
    "how a reduction combines lanes",
    ["add", "min", "max", "xori", "umin", "umax"]>;

def AVE_LayoutChange : Companion_Enum<AVE_Dialect, "LayoutChange",
    "whether an interleave only moves lanes apart or together", ["UNCHANGED", "SPARSE", "DENSE"]>;
def AVE_LayoutChangeAttr : EnumAttr<AVE_Dialect, AVE_LayoutChange, "layout_change">;

#endif // HIVM_COMPANIONS_AVEATTRS_TD
