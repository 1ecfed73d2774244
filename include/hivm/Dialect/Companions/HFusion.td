// The `hfusion` dialect: the attributes that outlive the vendor's tensor-level ops.

include "hivm/Dialect/Companions/Base.td"

def HFusion_Dialect : Companion_Dialect<"hfusion"> {
  let summary = "Attributes that change what a cast computes";
  let description = [{
    No `hfusion` op survives bufferization. In dav-3510 vector functions these attributes stay
    behind on `arith` and `math` ops, and decide their results.
  }];
}

def HFusion_RoundMode : Companion_Enum<HFusion_Dialect, "RoundMode", "how a cast rounds", [
  "rint", "round", "floor", "ceil", "trunc", "odd", "truncwithoverflow"]>;
def HFusion_RoundModeAttr : Companion_EnumAttr<HFusion_Dialect, HFusion_RoundMode, "round_mode"> {
  let description = [{
    To the nearest with ties to even (`rint`) or away from zero (`round`); down, up or towards
    zero; to an odd last bit; or towards zero, wrapping on overflow.

    ```mlir
    %down = math.round %x {round_mode = #hfusion.round_mode<floor>} : vector<64xf32>
    ```
  }];
}

def HFusion_UnsignedMode : Companion_Enum<HFusion_Dialect, "UnsignedMode",
    "the signedness of a cast's operand and result", ["si2si", "si2ui", "ui2si", "ui2ui"]>;
def HFusion_UnsignedModeAttr
    : Companion_EnumAttr<HFusion_Dialect, HFusion_UnsignedMode, "unsigned_mode"> {
  let description = "Decides the range to which a saturating integer cast clamps.";
}
