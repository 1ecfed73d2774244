"""The numbers by which MLIR's `arith` dialect names its comparisons."""

#: The predicates of `arith.cmpi`, signed and unsigned, and of `arith.cmpf`.
COMPARISONS = {
    "eq": (0, 0, 1),
    "ne": (1, 1, 13),
    "lt": (2, 6, 4),
    "le": (3, 7, 5),
    "gt": (4, 8, 2),
    "ge": (5, 9, 3),
}
