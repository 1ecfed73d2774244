"""Traces a whole kernel into a module, places its buffers and inserts its sync."""

from dataclasses import dataclass
from typing import Any

import hivm.language.buffer  # noqa: F401  (with its package, defines the methods of tensors)
from hivm import _hivm, _launch
from hivm._errors import CompileError
from hivm._frontend import arithmetic, dtypes, loads, scalars, statements
from hivm._frontend.emitter import Emitter, Retrace, Traits, active
from hivm._frontend.errors import located
from hivm._frontend.memory import Space
from hivm._frontend.source import Source
from hivm._frontend.values import Pointer, Scalar
from hivm._module import Module

#: The parameters that are known only at run time, in order.
Signature = dict[str, dtypes.dtype | dtypes.pointer_type]


@dataclass(frozen=True)
class Compiled:
    #: With the Python locations.
    ir: str
    #: What the kernel read from around its functions.
    outer_names: dict[tuple[Source, str], Any]
    #: The parameters that it may store through.
    outputs: frozenset[str]

    def is_current(self) -> bool:
        return all(source.lookup(name) is old for (source, name), old in self.outer_names.items())


def _open_function(emitter: Emitter, source: Source, signature: Signature) -> dict[str, Any]:
    """Its parameters are the workspace if it needs one, the kernel's own, and the grid."""
    workspace: Signature = {"workspace": dtypes.pointer_type(dtypes.int8)}
    parameters = [
        *(workspace.items() if emitter.assumed.has_workspace else ()),
        *signature.items(),
        *((f"grid_{axis}", dtypes.int32) for axis in "xyz"),
    ]
    types = [
        emitter.type(type)
        if isinstance(type, dtypes.dtype)
        else emitter.memref_type(loads.in_memory(type.element_ty), [None], Space.GM)
        for _, type in parameters
    ]
    roles: list[dict[str, Any]] = [{} for _ in parameters]
    if emitter.assumed.has_workspace:
        roles[0]["hacc.arg_type"] = emitter.keyword("hacc.arg_type", "workspace")
    cores = emitter.assumed.cores
    core = "MIX" if emitter.assumed.is_mixed else "AIC" if "cube" in cores else "AIV"
    function = emitter.op(
        "func.func",
        regions=1,
        attributes={
            "sym_name": source.function.__name__,
            "function_type": emitter.builder.function_type(types),
            "arg_attrs": tuple(roles),
            "hacc.entry": None,
            "hivm.func_core_type": emitter.keyword("hivm.func_core_type", core),
        },
    )
    places = [emitter.builder.named_location(name, emitter.location) for name, _ in parameters]
    emitter.cursor.marker, values = emitter.builder.block(function, 0, types, places)
    emitter.entry = emitter.anchor()

    emitter.workspace = values.pop(0) if emitter.assumed.has_workspace else None
    emitter.grid = values[-3:]
    origin = arithmetic.splat(scalars.constant(0, dtypes.int64), ())
    return {
        name: Scalar(type, (), value)
        if isinstance(type, dtypes.dtype)
        else Pointer(type.element_ty, value, origin)
        for (name, type), value in zip(signature.items(), values, strict=False)
    }


def _outputs(emitter: Emitter, parameters: dict[str, Any]) -> frozenset[str]:
    names = {id(p.base): name for name, p in parameters.items() if isinstance(p, Pointer)}
    stored = set(map(id, emitter.stored_bases))
    # A base that a branch or a loop has chosen may be any of them.
    return frozenset(names[base] for base in (stored if stored <= names.keys() else names))


def _trace(
    emitter: Emitter, source: Source, signature: Signature, constants: dict[str, Any]
) -> frozenset[str]:
    """Returns the outputs."""
    header = emitter.frames = (source.frame(source.tree),)
    token = active.set(emitter)
    try:
        parameters = _open_function(emitter, source, signature)
        emitter.frames = ()
        result = statements.run(source, constants | parameters)
        emitter.frames = header
        if result is not None:
            raise TypeError("a kernel returns nothing; store its results")
        emitter.op("func.return")
        if emitter.assumed.learn(emitter.seen):
            raise Retrace
        emitter.place_buffers()
        return _outputs(emitter, parameters)
    except (Retrace, CompileError):
        raise
    except Exception as error:
        raise located(error, emitter.frames or header) from None
    finally:
        active.reset(token)


def compile(
    source: Source,
    signature: Signature,
    constants: dict[str, Any],
    target: _launch.Target,
    *,
    inserts_cross_core_sync: bool,
) -> Compiled:
    assumed, forms = Traits(), dict[Any, Any]()
    while True:  # Assumptions only grow, and there are few.
        emitter = Emitter(target, assumed, forms)
        try:
            outputs = _trace(emitter, source, signature, constants)
            break
        except Retrace:
            continue
    for line in emitter.printed:
        print(line)
    module = Module(emitter.builder.finish())
    if emitter.needs_inserted_sync:
        cross_core = str(inserts_cross_core_sync and not emitter.has_own_cross_core_flags).lower()
        module.run_passes(f"hivm-insert-sync{{prove=false cross-core={cross_core}}}")
    return Compiled(_hivm.print_with_locations(module._native), emitter.outer_names, outputs)
