"""`hivm-fuzz` and `hivm-reduce`: random Triton kernels, and the smallest one with a fault."""
