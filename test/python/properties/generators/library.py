"""Ops that stand for a whole routine."""

from writer import typed

from .registry import Op, forms


@forms("custom", routine=["the user's"], pipe=["V", "MTE3"])
def custom(w, name, routine, pipe):
    src, dst, scratch = (
        w.rows(role, "f32", w.shape("f32")) for role in ("inputs", "outputs", "temp_buffers")
    )
    attributes = f"hivm.pipe = #hivm.pipe<PIPE_{pipe}>, hivm.tcore_type = #hivm.tcore_type<VECTOR>"
    return Op(f'{name} {{{attributes}}} "smooth" ins({src}) outs({dst}) tmps({scratch})', (pipe,))


@forms("custom_macro")
def macro(w, name):
    sizes = w.shape("f32")
    src, dst = w.gm("inputs", "f32", sizes), w.rows("outputs", "f32", sizes)
    pipes = "hivm.pipe_in = #hivm.pipe<PIPE_MTE2>, hivm.pipe_out = #hivm.pipe<PIPE_V>"
    return Op(f'{name} {{{pipes}}} "fetch" ins({src}) outs({dst})', ("MTE2", "V"))


@forms("atomic_cas atomic_xchg atomic_rmw")
def atomic(w, name):
    sizes = w.shape("i32", 1)
    ins = [w.rows("src", "i32", sizes) for _ in range(2 if name.endswith("cas") else 1)]
    kind = "atomic_kind = <xor>" * name.endswith("rmw")
    return Op(f"{name} ins({typed(*ins)}) outs({w.gm('dst', 'i32', sizes)}) {kind}", ())


@forms("Conv1dL1 Conv2dL1 Conv3dL1")
def convolution(w, name):
    sizes = [1, 1, *[4] * (int(name[-4]) - 1), 16]
    ins = [*(w.dense(role, "l1", "f16", sizes) for role in ("input", "weight")), w.condition()]
    operands = f"ins({typed(*ins)}) outs({w.dense('init', 'l0c', 'f32', sizes)})"
    return Op(f"{name} {{padding = 0 : i32, groups = 1 : i32}} {operands}", ("MTE1", "M"), "CUBE")


@forms("nchw2nc1hwc0")
def images(w, name):
    src, dst = w.gm("src", "f16", [1, 16, 2, 2]), w.dense("dst", "l1", "f16", [1, 1, 2, 2, 16])
    return Op(f"{name} {{groups = 1}} ins({src}) outs({dst})", ("MTE2",), "CUBE")


@forms("matmul mix_matmul mix_group_matmul")
def global_product(w, name):
    a, b, c = (w.gm(role, "f16", [16, 16]) for role in "abc")
    ins = [a, b, *[w.gm("tokens_per_expert", "i64", [1])] * ("group" in name)]
    return Op(f"{name} ins({typed(*ins)}) outs({c})", (), "CUBE")
