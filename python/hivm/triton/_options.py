"""Triton-Ascend's launch options, as the flags that it gives the vendor's compiler."""

import os
from collections.abc import Mapping
from typing import Any

from hivm import _vendor

_FLAGS = {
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
    # Triton-Ascend passes these on for dav-3510 only since after 3.2.0. We do so already, since
    # without the last the compiler deletes a kernel's own `sync_block` calls.
    "sync_solver": "enable-hivm-graph-sync-solver",
    "inject_block_all": "enable-hivm-inject-block-all-sync",
    "disable_auto_inject_block_sync": "disable-auto-inject-block-sync",
}

#: Makes each block run several programs.
LOOP_OVER_PROGRAMS = "--enable-auto-blockify-loop"


def _is_set(variable: str) -> bool:
    return os.getenv(variable, "").lower() in ("true", "1")


def compiler_flags(options: Mapping[str, Any], arch: str) -> list[str]:
    flags = [
        f"--{flag}={options[name]}"
        for name, flag in _FLAGS.items()
        if options.get(name) is not None
    ]
    if _is_set("TRITON_ALL_BLOCKS_PARALLEL"):
        flags.append(LOOP_OVER_PROGRAMS)
    if _is_set("TRITON_DISABLE_FFTS") and _vendor.BUILDS[arch].takes_disable_ffts:
        flags.append("--disable-ffts")
    return flags
