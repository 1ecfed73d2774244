"""A cube core for a kernel whose only work for the cube is flags.

The vendor's compiler infers a kernel's cores from its data ops alone, and would leave the cube's
flags on a vector core. It respects a declared core type.
"""

import re
import warnings
from typing import Any

from hivm import _launch

_VECTOR_ONLY = 'mix_mode = "aiv"'
_MIXED = 'mix_mode = "mix", hivm.func_core_type = #hivm.func_core_type<MIX>'
_CUBE_FLAG = re.compile(r"^ *hivm\.hir\.sync_block_(set|wait)\[<CUBE>", re.M)


def declare(ttadapter: str, metadata: dict[str, Any]) -> str:
    declares = _VECTOR_ONLY in ttadapter and bool(_CUBE_FLAG.search(ttadapter))
    metadata["declares_cube_core"] = declares
    if not declares:
        return ttadapter
    # With no product there is nothing to order, and the compiler would drop the kernel's own flags.
    metadata["disable_auto_inject_block_sync"] = True
    return ttadapter.replace(_VECTOR_ONLY, _MIXED)


def warn_if_declared(metadata: Any) -> None:
    if metadata.declares_cube_core:
        warnings.warn(
            f"{metadata.kernel_name} has flags for the cube but no `tl.dot`. It is checked as "
            "written, with a cube core, but Triton-Ascend gives such a kernel none on a card",
            stacklevel=_launch.caller(),
        )
