// The `hacc` dialect: attributes that say what a module is for, and how it is launched.

include "hivm/Dialect/Companions/Base.td"
include "mlir/Interfaces/DataLayoutInterfaces.td"

def HACC_Dialect : Companion_Dialect<"hacc"> {
  let summary = "Targets, kernels and the roles of their arguments";
  let description = [{
    A kernel is a function with the unit attribute `hacc.entry`. The vendor's other `hacc`
    attributes, such as `#hacc.tiling_function<@f>`, steer its host code and are kept as text.
  }];
}

def HACC_FunctionKind
    : Companion_Enum<HACC_Dialect, "FunctionKind", "where a function runs", ["HOST", "DEVICE"]>;
def HACC_FunctionKindAttr : Companion_EnumAttr<HACC_Dialect, HACC_FunctionKind, "function_kind"> {
  let description = "Host functions help the launcher, and are not part of a kernel.";
}

def HACC_ArgType : Companion_Enum<HACC_Dialect, "ArgType", "the role of a kernel's argument", [
  "ffts_base_address", "input", "output", "input_and_output", "workspace", "sync_block_lock",
  "tiling_key", "tiling_data", "tiling_struct", "mesh_arg", "sanitizer_addr", "gm_addr",
  "sub_workspace"]>;
def HACC_ArgTypeAttr : Companion_EnumAttr<HACC_Dialect, HACC_ArgType, "arg_type"> {
  let description = [{
    The launcher, not the user, supplies `ffts_base_address` (the cross-core sync unit),
    `workspace` (scratch memory in GM) and `sync_block_lock` (the words that block locks spin on).
  }];
}

def HACC_HostFuncType : Companion_Enum<HACC_Dialect, "HostFuncType", "the job of a host function", [
  "host_entry", "tiling_function", "infer_output_shape_function",
  "infer_workspace_shape_function", "infer_sync_block_lock_num_function",
  "infer_sync_block_lock_init_function", "get_tiling_struct_size_function",
  "infer_task_type_function", "infer_vf_mode_function"]>;
def HACC_HostFuncTypeAttr : Companion_EnumAttr<HACC_Dialect, HACC_HostFuncType, "host_func_type"> {
  let description = "What the launcher asks this function, such as the size of the workspace.";
}

def HACC_TargetAttr : AttrDef<HACC_Dialect, "Target"> {
  let mnemonic = "target";
  let summary = "the part that a module is compiled for";
  let description = [{
    ```mlir
    module attributes {hacc.target = #hacc.target<"Ascend910B1">} {}
    ```
  }];
  let parameters = (ins "::mlir::StringAttr":$target);
  let assemblyFormat = "`<` $target `>`";
}

def HACC_TargetDeviceSpecAttr
    : AttrDef<HACC_Dialect, "TargetDeviceSpec", [TargetDeviceSpecInterface]> {
  let mnemonic = "target_device_spec";
  let summary = "the vendor's figures for a part";
  let description = [{
    Core counts, and buffer sizes in bits, inside the module's `dlti.target_system_spec`. The
    checker takes these from its own description of `hacc.target` instead.
  }];
  let parameters = (ins ArrayRefParameter<"::mlir::DataLayoutEntryInterface">:$entries);
  let assemblyFormat = "`<` $entries `>`";
  let extraClassDeclaration = [{
    ::mlir::FailureOr<::mlir::Attribute> query(::mlir::DataLayoutEntryKey key) const {
      return ::llvm::cast<::mlir::TargetDeviceSpecInterface>(*this).queryHelper(key);
    }
  }];
}
