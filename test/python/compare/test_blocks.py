"""Copying evenly spaced blocks gives what an index for each element gives."""

import numpy as np
import pytest

from hivm._compare.blocks import Blocks, moved_by
from hivm._compare.values import Value

STARTS = np.array([100, 300]).reshape(2, 1, 1)
ROWS, COLUMNS = np.indices((1, 4, 8), sparse=True)[1:]


def pointers(rows, columns):
    return moved_by(moved_by(moved_by(Value(STARTS), rows), columns), np.ones((1, 1, 1), int))


@pytest.mark.parametrize("strides", [(8, 1), (1, 4), (20, 2)])
def test_a_block_has_the_elements_of_its_pointers(strides):
    pointer = pointers(ROWS * strides[0], COLUMNS * strides[1])
    blocks = Blocks.of(pointer, (4, 8), 1)
    expected = STARTS + ROWS * strides[0] + COLUMNS * strides[1] + 1
    assert np.array_equal(blocks.within(np.arange(500))[blocks.starts], expected)
    assert np.array_equal(pointer.data, expected)


@pytest.mark.parametrize(
    "rows", [ROWS * 4, ROWS * 0, ROWS * -8, ROWS**2 * 8, ROWS * STARTS, ROWS * 8 + COLUMNS]
)
def test_other_addresses_are_no_block(rows):
    assert Blocks.of(pointers(rows, COLUMNS), (4, 8), 1) is None
