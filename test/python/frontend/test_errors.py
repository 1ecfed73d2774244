"""What lies outside the subset is an error with the Python line and a caret."""

import runpy

import numpy as np
import pytest

import hivm

KERNEL = """\
import hivm, hivm.language as tl, hivm.language.buffer as bl, hivm.language.extension as al

@hivm.jit
def kernel(x, n):
    i = tl.arange(0, 16)
    v = tl.load(x + i)
    {}
    tl.store(x + i, v)
"""


def launch(statement, folder):
    path = folder / "kernel.py"
    path.write_text(KERNEL.format(statement.replace("\n", "\n    ")), encoding="utf-8")
    runpy.run_path(str(path))["kernel"][(1,)](np.zeros(16, np.float32), 3)


def test_the_kernel_itself_is_fine(tmp_path):
    launch("v = v + n", tmp_path)


# The caret is expected where the @ is.
@pytest.mark.parametrize(
    ("statement", "kind", "message"),
    [
        ("v = @tl.cumsum(v)", AttributeError, "tl.cumsum is not in the subset"),
        ("é = '中'; v = @missing", NameError, "missing is not defined"),
        ("v = @sorted(v)", NotImplementedError, "neither part of the language"),
        ("v = @[k for k in v]", NotImplementedError, "ListComp"),
        ("v = @v[3]", NotImplementedError, "takes only None"),
        ("@v[0] = 1", NotImplementedError, "tensors do not change"),
        ("v = @v ** 2", NotImplementedError, "takes constants"),
        ("v = @0 < v < 1", NotImplementedError, "chain of comparisons"),
        ("v = tl.load(@x + i * i)", NotImplementedError, "not affine"),
        ("v = @tl.load(x + i, mask=v > 0)", NotImplementedError, "not a bounds mask"),
        ("v = @v + tl.arange(0, 8)", ValueError, r"cannot broadcast \[16\] with \[8\]"),
        ("v = @tl.arange(0, n)", TypeError, "compile-time integer"),
        ("v = @tl.exp(i)", ValueError, "takes floats"),
        ("v = @tl.dot(v, v)", NotImplementedError, "two matrices"),
        ("v = @tl.atomic_add(x + i, v) + 1", TypeError, "does not read back"),
        ("v = @tl.program_id(3)", ValueError, "0, 1 or 2"),
        ("N: tl.constexpr = 2 > 3; @assert N, 'small'", AssertionError, "small"),
        ("if @v > 0: pass", TypeError, "a condition must be a scalar"),
        ("@if n: v = i", TypeError, r"v is int32\[16\] in one branch"),
        ("if n: w = v\nv = @w", NameError, "not defined on every path"),
        ("@for k in range(n): v = v.to(tl.float16)", TypeError, "before the loop"),
        ("for k in range(n): @break", NotImplementedError, "`break` statement"),
        ("for k in range(n): @return", NotImplementedError, "from inside a loop"),
        ("@for k in tl.static_range(1 << 30): pass", NotImplementedError, "unrolls to more"),
        ("@kernel(x, n)", RecursionError, "nest more than"),
        ("with @al.scope(core_mode='both'): pass", ValueError, "not 'both'"),
        ("with al.scope('cube'): v = @v * 2", NotImplementedError, "needs the vector core"),
        ("@al.set_flag(al.PIPE.PIPE_V, al.PIPE.PIPE_S, 8)", AssertionError, "0 to 7"),
        ("@al.sync_block_all('some', 0)", AssertionError, "the mode is"),
        ("@al.multibuffer(v, 3)", AssertionError, "2 slots"),
        ("@bl.alloc(tl.int1, [8])", TypeError, "int1"),
        ("@bl.to_buffer(n)", TypeError, "no scalar"),
        ("@bl.to_buffer(v, bind_buffer=v)", ValueError, "must be a buffer"),
        ("@bl.to_buffer(v).subview([1], [4], [1])", TypeError, "32-byte"),
        ("v = tl.sum(@v[:, None] + tl.arange(0, 8192), 1)", MemoryError, "UB overflow"),
    ],
)
def test_error(statement, kind, message, tmp_path):
    with pytest.raises(kind, match=message) as caught:
        launch(statement.replace("@", ""), tmp_path)
    assert isinstance(caught.value, hivm.CompileError)
    [marked] = [line for line in statement.splitlines() if "@" in line]
    heading, source, caret = str(caught.value).splitlines()[:3]
    assert heading.startswith(str(tmp_path / "kernel.py"))
    assert source == "    " + marked.replace("@", "")
    assert caret == " " * (4 + marked.index("@")) + "^"


def test_a_kernel_needs_a_grid_its_arguments_and_its_source():
    @hivm.jit
    def kernel(x):
        pass

    with pytest.raises(RuntimeError, match="with a grid"):
        kernel(1)
    with pytest.raises(TypeError, match="kernel: missing"):
        kernel[(1,)]()
    with pytest.raises(TypeError, match="x has float64 elements"):
        kernel[(1,)](np.zeros(4))
    with pytest.raises(hivm.CompileError, match="needs the source"):
        hivm.jit(lambda: None)
