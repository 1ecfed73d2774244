"""TileLang's kernels run unchanged, and a wrong flag raises at its Python line."""

import runpy

import pytest
import tilelang
import tilelang.ascend.language as T
import torch

import hivm
import hivm.tilelang

SOFTPLUS = "tilelang/softplus.py"


def test_example_is_right(example, capsys):
    example(SOFTPLUS).main()
    assert capsys.readouterr().out.endswith("the result is right\n")


@pytest.mark.hivm_expects_findings
def test_wrong_flag_is_found_at_both_lines(example, text_at):
    with pytest.raises(hivm.SyncError, match="softplus on dav-3510") as raised:
        example(SOFTPLUS, '"V_MTE3"', '"MTE2_MTE3"').main()
    race = raised.value.report.findings[0]
    assert raised.value.report.kinds == {"race"}
    assert text_at(race.location).startswith("T.copy(ub[slot, :], y[")
    assert text_at(race.notes[0].location).startswith("with T.SimtVF")
    assert text_at(race.notes[-1].location).startswith("asc_copy_ub2gm")


@pytest.mark.hivm_expects_findings
def test_cached_kernel_that_has_moved_gets_its_new_lines(example, tmp_path):
    with pytest.raises(hivm.SyncError) as before:
        example(SOFTPLUS, '"V_MTE3"', '"MTE2_MTE3"').main()
    (moved := tmp_path / "moved.py").write_text("\n" + (tmp_path / "softplus.py").read_text())
    with pytest.raises(hivm.SyncError) as after:
        runpy.run_path(str(moved), run_name="__main__")
    old, new = (each.value.report.findings[0].location for each in (before, after))
    assert (new.file, new.line) == (str(moved), old.line + 1)


@T.prim_func
def row_sums(x: T.Tensor((8, 256), "float32"), y: T.Tensor((8,), "float32"), scale: T.float32):
    with T.Kernel(8) as row:
        ub = T.alloc_shared((256,), "float32")
        T.copy(x[row, :], ub)
        with T.SimtVF(threads=128):
            values = T.alloc_fragment((256,), "float32")
            total = T.alloc_fragment((1,), "float32")
            for i in T.Parallel(256):
                values[i] = ub[i] * scale
            T.reduce_sum(values, total, dim=0)
            if T.get_thread_binding() == 0:
                y[row] = total[0]


@T.prim_func
def product(
    a: T.Tensor((64, 48), "float16"),
    b: T.Tensor((64, 48), "float16"),
    c: T.Tensor((64, 64), "float32"),
):
    with T.Kernel(1) as core:
        left, right = T.alloc_l1((64, 64), "float16"), T.alloc_l1((64, 64), "float16")
        sums, ub = T.alloc_l0c((64, 64), "float32"), T.alloc_shared((32, 64), "float32")
        T.device_assert(core == 0, "one core")
        T.copy(a[0, 0], left)
        T.copy(b[0, 0], right)
        T.gemm(left, right, sums, transpose_B=True, clear_accum=True)
        T.dual_copy(sums, ub)
        T.dual_copy(ub, c)


def test_padded_product_through_the_vector_cores():
    a, b = torch.randint(-4, 4, (2, 64, 48)).half()
    c = tilelang.compile(product, out_idx=-1)(a.npu(), b.npu())
    assert torch.equal(c.cpu(), a.float() @ b.float().T)


def test_its_own_sync_is_clean():
    kernel = tilelang.compile(row_sums, execution_backend="cython")
    x, y = torch.rand(9, 256, device="npu")[1:], torch.zeros(8, device="npu")
    kernel(x, y, 0.5)
    torch.testing.assert_close(y.cpu(), x.cpu().sum(1) / 2)


@pytest.mark.hivm_expects_findings
def test_autotuning_does_not_drop_a_faulty_config(monkeypatch, tmp_path):
    # For its log.
    monkeypatch.chdir(tmp_path)

    @tilelang.autotune(configs=[{"step": 32}, {"step": 16}])
    @tilelang.jit(out_idx=[-1])
    def fill(size, step=32):
        @T.prim_func
        def main(y: T.Tensor((size,), "int32")):
            with T.Kernel(2) as core, T.SimtVF(threads=32):
                y[core * step + T.get_thread_binding()] = core

        return main

    with pytest.raises(hivm.SyncError, match="(?s)race.*Found while autotuning"):
        fill(64)


def test_other_chip_is_refused():
    with pytest.raises(ValueError, match="generates code for dav-3510"):
        hivm.tilelang.install("dav-2201")
