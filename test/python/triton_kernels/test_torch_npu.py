"""Code that was written for torch_npu, on the stand-in."""

import copy
import gc
import io
import pickle
import weakref

import pytest
import triton
import triton.language as tl

import hivm
from hivm import _launch

torch = pytest.importorskip("torch", "2.10", reason="torch is optional")
one_target = pytest.mark.hivm_target("dav-2201")


@triton.jit
def square(x, out, n):
    at = tl.program_id(0) * 64 + tl.arange(0, 64)
    values = tl.load(x + at, at < n)
    tl.store(out + at, values * values, at < n)


def squared(x):
    out = torch.empty_like(x)
    square[(triton.cdiv(x.numel(), 64),)](x, out, x.numel())
    return out


class Square(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return squared(x)

    @staticmethod
    def backward(context, gradient):
        return 2 * context.saved_tensors[0] * gradient


def test_a_kernel_under_autograd():
    x = torch.randn(3, 50, device="npu", requires_grad=True)
    y = Square.apply(x)
    y.sum().backward()
    assert y.device == x.grad.device == torch.device("npu", 0) and y.is_npu
    torch.testing.assert_close(y, x * x)
    torch.testing.assert_close(x.grad.cpu(), 2 * x.cpu())


@one_target
def test_cpu_tensors_work_too():
    x = torch.full([16], 1.5, dtype=torch.bfloat16, requires_grad=True)
    assert squared(x).tolist() == [2.25] * 16


@one_target
def test_do_bench_runs():
    x = torch.ones(8).npu()
    assert triton.testing.do_bench(lambda: squared(x), warmup=1, rep=1) > 0


def test_the_device_is_the_target():
    import torch_npu
    from tbe.common.platform import get_soc_spec

    utilities = triton.runtime.driver.active.utils
    properties = torch_npu.npu.get_device_properties(torch.npu.current_device())
    assert properties.name == torch.npu.get_device_name() == utilities.get_arch()
    assert properties.vector_core_num == utilities.get_aivector_core_num()
    expected = {"dav-2201": (220, 192), "dav-3510": (260, 256)}[_launch.target.arch]
    assert (torch.npu.get_soc_version(), get_soc_spec("UB_SIZE") >> 10) == expected
    assert get_soc_spec("L1_SIZE") == 512 << 10


@one_target
@pytest.mark.filterwarnings("ignore:Warning only once")
def test_a_library_may_replace_an_operator(monkeypatch):
    launches = []
    monkeypatch.setattr(_launch, "observers", [lambda name, report: launches.append(name)])
    x = torch.tensor([-2.0, 3.0])
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("abs", squared, "PrivateUse1")
        assert (x.npu().abs().tolist(), x.abs().tolist()) == ([4, 9], [2, 3])
    assert x.npu().abs().tolist() == [2, 3] and launches == ["square"]


@one_target
def test_a_fault_is_found_in_a_tensor_of_the_device():
    x = torch.ones(100).npu()
    with pytest.raises(hivm.SyncError, match="reaches outside `out`"):
        square[(2,)](x, torch.empty(99, device="npu"), 100)


def assigned(x):
    x = x.clone()
    x[1, ::2] = 7
    x[x < 0] = 0
    x.t()[torch.tensor([0, 3])] += 1
    return x


def into_out(x):
    out = x.new_empty(0)
    torch.cumsum(x, 1, out=out)
    return out


def learned(x):
    torch.manual_seed(0)
    nn = torch.nn
    model = nn.Sequential(nn.Conv1d(4, 3, 3), nn.LayerNorm(4), nn.GELU(), nn.Linear(4, 2))
    optimizer = torch.optim.Adam(model.to(x.device).parameters())
    model(x[None]).square().mean().backward()
    optimizer.step()
    return torch.cat([parameter.flatten() for parameter in model.parameters()])


OPERATIONS = {
    "arithmetic": lambda x: (2 - x) / 3 * x[0] ** 2,
    "numbers": lambda x: (x * 9).int() % 4 + 2 ** x.half() + (x.long() & 1) + 1.5 // x,
    "views": lambda x: x.view(2, 12).t()[1:].unfold(0, 3, 2).reshape(-1).view(torch.int32),
    "assignment": assigned,
    "out": into_out,
    "resize": lambda x: x.clone().resize_(5, 8).flatten()[:24].resize_(3),
    "several results": lambda x: torch.stack(x.sort().values.split(2)),
    "sizes that depend on data": lambda x: (x > 0).nonzero().unique(),
    "empty": lambda x: torch.cat([x[:0], x]).sum() + x[:0].sum(),
    "complex": lambda x: torch.view_as_real(torch.complex(x, x).conj().clone()),
    "product": lambda x: x.bfloat16() @ x.bfloat16().t(),
    "attention": lambda x: torch.nn.functional.scaled_dot_product_attention(*[x[None, None]] * 3),
    "training": learned,
}


@one_target
@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_an_operator_gives_the_cpus_result(operation, normal):
    x = torch.from_numpy(normal(4, 6))
    result = operation(x.npu())
    assert result.is_npu
    torch.testing.assert_close(result.cpu(), operation(x))


@one_target
def test_a_reference_over_a_vocabulary_is_accurate(normal):
    def gradient(x):
        (x.requires_grad_().log_softmax(0) * 0.2).sum().backward()
        return x.grad.cpu().float()

    x = torch.from_numpy(normal(128_000))
    torch.testing.assert_close(gradient(x.npu()), gradient(x.double()), atol=1e-5, rtol=1e-5)


@one_target
def test_memory_lives_as_long_as_its_views():
    x = torch.arange(1 << 16, device="npu")
    view, memory = x[5:7], weakref.ref(x.untyped_storage().lender)
    del x
    gc.collect()
    assert memory() is not None and view.tolist() == [5, 6]
    del view
    assert memory() is None


def saved_and_loaded(value):
    torch.save(value, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()))


@one_target
@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, saved_and_loaded, lambda value: pickle.loads(pickle.dumps(value))]
)
def test_a_duplicate_has_memory_of_its_own(duplicate):
    x = torch.nn.Parameter(torch.ones(4, device="npu"))
    y = duplicate(x)
    x.data.zero_()
    assert y.is_npu and y.requires_grad and y.tolist() == [1] * 4


@one_target
def test_transfers_that_would_not_block():
    pinned = torch.tensor([1, 2], pin_memory=True) + torch.ones(2).pin_memory()
    there = pinned.to("npu", non_blocking=True)
    torch.accelerator.synchronize()
    assert torch.npu.current_stream() == torch.npu.default_stream()
    assert there.to("cpu", non_blocking=True).tolist() == [2, 3]
    assert there.untyped_storage().new().device == there.device


@one_target
def test_generators():
    torch.manual_seed(7)
    host, state = torch.get_rng_state(), torch.npu.get_rng_state()
    first, second = torch.randn(8, device="npu"), torch.randn(8, device="npu")
    assert not first.equal(second) and torch.get_rng_state().equal(host)
    assert state.view(torch.int64).tolist() == [7, 0]

    own = torch.Generator(device="npu").manual_seed(7)
    assert own.device.type == "npu" and isinstance(own, torch.Generator)
    assert torch.randn(8, device="npu", generator=own).equal(first)
    assert torch.empty_like(first).normal_(generator=copy.deepcopy(own)).equal(second)
    assert torch.randperm(8, device="npu").sort().values.tolist() == list(range(8))
    torch.npu.set_rng_state(state)
    assert torch.randn(8, device="npu").equal(first)
    assert isinstance(torch.default_generator, torch.Generator)
    assert torch.Generator().get_state().numel() == host.numel()


@one_target
def test_autocast():
    x = torch.ones(4, 4, device="npu", requires_grad=True)
    with torch.autocast("npu", torch.bfloat16):
        product = x @ x
        assert (product.dtype, product.softmax(1).dtype) == (torch.bfloat16, torch.float32)
    product.sum().backward()
    assert (x @ x).dtype == x.grad.dtype == torch.float32


@one_target
def test_a_compiled_function_runs_op_by_op():
    x = torch.tensor([-1.0, 2.0], device="npu", requires_grad=True)
    torch.compile(lambda x: x.relu().square().sum())(x).backward()
    assert x.grad.tolist() == [0, 4]


@one_target
def test_what_needs_cann_fails_by_name():
    from torch_npu import npu_rms_norm
    from torch_npu.profiler import profile

    with pytest.raises(NotImplementedError, match="torch_npu.npu_rms_norm needs CANN"):
        npu_rms_norm(torch.ones(4).npu())
    with pytest.raises(NotImplementedError, match="torch_npu.profiler.profile needs CANN"):
        profile()
    with pytest.raises(ImportError, match="mlu"):
        from torch_npu import mlu  # noqa: F401
    with pytest.raises(RuntimeError, match="there is no npu:1"):
        torch.npu.set_device("npu:1")
    with pytest.raises(RuntimeError, match="there is no npu:1"):
        torch.zeros(2, device="npu:1")
