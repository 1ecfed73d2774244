"""`triton.tools.tensor_descriptor`, which libraries import for their kernels for other devices."""

from typing import NoReturn

__all__ = ["TensorDescriptor"]


class TensorDescriptor:
    def __new__(cls, /, *_: object, **__: object) -> NoReturn:
        raise NotImplementedError(
            "Triton-Ascend 3.2.0 takes no TensorDescriptor from the host: pass the tensor, and "
            "call tl.make_tensor_descriptor in the kernel"
        )

    from_tensor = classmethod(__new__)
