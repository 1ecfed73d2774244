"""Vector cores add into one array, meet, and one of them reads the sum. Usage: sums.py [TARGET]

There are 8 blocks, and a vector core's index is 2 * block + sub-block.
"""

import sys

import numpy as np

import hivm
import hivm.language as tl
import hivm.language.extension as al


@hivm.jit
def add_and_read_back(ones, total, result, reader: tl.constexpr, meeting: tl.constexpr):
    index = tl.program_id(0) * al.sub_vec_num() + al.sub_vec_id()
    offsets = tl.arange(0, 32)
    tl.atomic_add(total + offsets, tl.load(ones + offsets) * index)
    al.sync_block_all(meeting, 0)
    if index == reader:
        tl.store(result + offsets, tl.load(total + offsets))


@hivm.jit
def sum_all_cores(ones, total, result):
    with al.scope(core_mode="vector"):
        add_and_read_back(ones, total, result, reader=0, meeting="all_vector")


@hivm.jit
def sum_one_group(ones, total, result):
    with al.scope(core_mode="vector"):
        if tl.program_id(0) == 1:
            add_and_read_back(ones, total, result, reader=2, meeting="all_sub_vector")


def main() -> None:
    for kernel, cores in ((sum_all_cores, np.arange(16)), (sum_one_group, np.arange(2, 4))):
        ones = np.ones(32, np.float32)
        total, result = np.zeros_like(ones), np.zeros_like(ones)
        kernel[(8,)](ones, total, result)
        np.testing.assert_array_equal(result, ones * cores.sum())
    print("each sum is clean and matches NumPy")


if __name__ == "__main__":
    hivm.set_target(sys.argv[1] if sys.argv[1:] else "dav-2201")
    main()
