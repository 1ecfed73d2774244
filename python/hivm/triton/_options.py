"""Triton-Ascend's launch options up to 3.6, and the flags that they give the vendor's compiler."""

import dataclasses
import importlib.metadata
import os
import re
import warnings
from collections.abc import Mapping
from typing import Any

from triton.backends.ascend import compiler as ascend

from hivm import _launch, _vendor

#: Of the installed Triton-Ascend. `triton.__version__` is that of the Triton that it forked.
VERSION = tuple(map(int, re.findall(r"\d+", importlib.metadata.version("triton-ascend"))[:3]))

_ON_BOTH_CHIPS = {
    "multibuffer": "enable-auto-multi-buffer",
    "enable_auto_bind_sub_block": "enable-auto-bind-sub-block",
    "enable_hivm_auto_cv_balance": "enable-hivm-auto-cv-balance",
    "unit_flag": "enable-hivm-unit-flag-sync",
    "inject_barrier_all": "enable-hivm-inject-barrier-all-sync",
    "limit_auto_multi_buffer_only_for_local_buffer": (
        "limit-auto-multi-buffer-only-for-local-buffer"
    ),
    "limit_auto_multi_buffer_of_local_buffer": "limit-auto-multi-buffer-of-local-buffer",
    "set_workspace_multibuffer": "set-workspace-multibuffer",
    "tile_mix_vector_loop": "tile-mix-vector-loop",
    "tile_mix_cube_loop": "tile-mix-cube-loop",
    "storage_align": "enable-hivm-auto-storage-align",
    "ops_reorder": "enable-ops-reorder",
    "code_motion": "enable-code-motion",
    "enable_preload": "enable-preload",
    # Triton-Ascend passes these on for dav-3510 only since after 3.2.0. We do so already, since
    # without the last the compiler deletes a kernel's own `sync_block` calls.
    "sync_solver": "enable-hivm-graph-sync-solver",
    "inject_block_all": "enable-hivm-inject-block-all-sync",
    "disable_auto_inject_block_sync": "disable-auto-inject-block-sync",
}
FLAGS = {
    "dav-2201": {
        **_ON_BOTH_CHIPS,
        "enable_ubuf_saving": "enable-ubuf-saving",
        "disable_size_align_for_cast": "disable-size-align-for-cast",
    },
    "dav-3510": {
        **_ON_BOTH_CHIPS,
        "auto_vectorize_v2_max_fused_ops_num": "hfusion-max-fused-ops-in-auto-vectorize-v2",
        "disable_tightly_coupled_buffer_reuse": "disable-tightly-coupled-buffer-reuse",
        "enable_auto_vectorize_v2": "enable-auto-vectorize-v2",
        "enable_drop_unit_dims": "enable-drop-unit-dims",
        "enable_flatten": "enable-flatten",
        "enable_mixed_cv": "enable-mixed-cv",
        "enable_vf_fusion": "enable-vf-fusion",
        "hfusion_enable_multiple_consumer_fusion": "hfusion-enable-multiple-consumer-fusion",
        "limit_auto_multi_buffer_buffer": "limit-auto-multi-buffer-buffer",
        "mix_mode": "disable-hfusion-vectorize",
        "prevec_max_fused_ops_num": "hfusion-max-fused-elementwise-ops",
        "vf_fusion_mode": "vf-fusion-mode",
        "vf_merge_level": "enable-vf-merge-level",
    },
}
# Triton-Ascend leaves these to the compiler unless they are true.
_SWITCHES = {"disable_tightly_coupled_buffer_reuse", "hfusion_enable_multiple_consumer_fusion"}
if VERSION < (3, 6):
    _SWITCHES.add("enable_vf_fusion")

# These steer the closed back end, SIMT-only code, or a compiler that is newer than ours.
_BEYOND_THE_COMPILER = """
    bisheng_options disable_fma enable_auto_blockify enable_bishengir_simt_optimization
    enable_cce_vf_auto_sync enable_cce_vf_remove_membar enable_cross_if_fusion
    enable_simt_reorder_instruction plan_memory_strategy shared_mem_dynamic_size simt_stack_limit
    superblock_factor
""".split()
# These steer Triton-Ascend itself, so they work if the installed one has them.
_OF_LATER_VERSIONS = """
    add_auto_scheduling arch auto_blockify_size auto_tile_and_bind_subblock backend_name
    default_dot_input_precision deprecated_fp8_dtypes enable_buffer_insert_optimization
    enable_costmodel_backend enable_cube_block_merge enable_dynamic_cv_pipeline
    enable_mask_fallback_conversion enable_sync_block_lock enable_ub_refine_opt
    has_auto_blockify_blacklist_op instrumentation_mode inter_cache_num intra_cache_num ir_override
    launch_cooperative_grid load_cache_num optimize_dynamic_offset supported_fp8_dtypes use_bytecode
""".split()

_INSTALLED = {field.name: field.default for field in dataclasses.fields(ascend.NPUOptions)}
_WITH_FLAGS = sorted({name for flags in FLAGS.values() for name in flags})
_ADDED = [
    name
    for name in (*_WITH_FLAGS, *_BEYOND_THE_COMPILER, *_OF_LATER_VERSIONS)
    if name not in _INSTALLED
]
NAMES = {*_INSTALLED, *_ADDED}
_Options = dataclasses.make_dataclass(
    "Options", [(name, Any, None) for name in _ADDED], bases=(ascend.NPUOptions,), frozen=True
)

#: Makes each block run several programs.
LOOP_OVER_PROGRAMS = "--enable-auto-blockify-loop"


def warn_of_no_effect(name: str, reason: str) -> None:
    warnings.warn(f"the launch option {name} has no effect: {reason}", stacklevel=_launch.caller())


def _why_no_effect(name: str, arch: str) -> str | None:
    if name in _BEYOND_THE_COMPILER:
        return "it is for a part of the compiler that ascendnpu-ir does not have"
    if name in _WITH_FLAGS:
        return None if name in FLAGS[arch] else f"the compiler for {arch} does not get it"
    return "it needs a later Triton-Ascend" if name in _ADDED else None


def defaults(arch: str) -> dict[str, Any]:
    """Triton-Ascend chooses these by the card that it finds when it is imported."""
    on_910_95 = _vendor.BUILDS[arch].compile_on_910_95
    chosen = {"compile_on_910_95": on_910_95}
    return chosen | ({"multibuffer": not on_910_95} if (3, 2, 0) < VERSION < (3, 6) else {})


def extend(options: Any, given: Mapping[str, Any], arch: str) -> Any:
    """Adds to the installed version's `options` those of later ones."""
    extended = _Options(**vars(options), **{name: given.get(name) for name in _ADDED})
    unset = ascend.NPUOptions()
    for name in sorted(NAMES & given.keys()):
        if given[name] != getattr(unset, name, None) and (reason := _why_no_effect(name, arch)):
            warn_of_no_effect(name, reason)
    return extended


def given(metadata: Any) -> dict[str, Any]:
    """The options of a compiled kernel that are not the defaults of its chip."""
    unset = vars(_Options()) | defaults(_launch.Target.named(metadata.target.arch).arch)
    options = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in metadata.launch_options.items()
        if name != "arch"
    }
    return {name: value for name, value in options.items() if value != unset[name]}


def compiler_flags(options: Mapping[str, Any], arch: str) -> list[str]:
    values = {name: options.get(name) for name in FLAGS[arch]}
    if values["enable_auto_bind_sub_block"] is None:
        values["enable_auto_bind_sub_block"] = options.get("auto_tile_and_bind_subblock")
    if VERSION >= (3, 6) and options.get("num_stages") == 1:
        values["multibuffer"] = False
    if "mix_mode" in values:
        values["mix_mode"] = values["mix_mode"] == "aic" or None
    flags = [
        f"--{FLAGS[arch][name]}={value}"
        for name, value in values.items()
        if value or (value is not None and name not in _SWITCHES)
    ]
    if VERSION > (3, 2, 0) and arch == "dav-2201" and values["sync_solver"] is not None:
        flags.append(f"--enable-hivm-cross-core-gss={values['sync_solver']}")
    may_loop = not options.get("has_auto_blockify_blacklist_op")
    if may_loop and ascend._is_auto_map_parallel_blocks_enabled():
        flags.append(LOOP_OVER_PROGRAMS)
    without_ffts = os.getenv("TRITON_DISABLE_FFTS", "").lower() in ("true", "1")
    if without_ffts and _vendor.BUILDS[arch].takes_disable_ffts:
        flags.append("--disable-ffts")
    return flags
