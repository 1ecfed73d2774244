// Register functions as the vendor writes them, with no barrier after their loads.

#pragma once
#pragma clang system_header

namespace pto {
__simd_vf__ inline void swapInLibrary(__ubuf__ float *a, __ubuf__ float *b) {
  vector_float first, second;
  asc_load(first, a);
  asc_load(second, b);
  asc_store(a, second);
  asc_store(b, first);
}
} // namespace pto

__simd_vf__ inline void takeInOwnLibrary(__ubuf__ float *to, __ubuf__ float *from, bool faulty) {
  vector_float lanes, zeros;
  asc_duplicate_scalar(zeros, 0);
  asc_load(lanes, from);
  if (!faulty)
    asc_mem_bar(VLD_VST);
  asc_store(from, zeros);
  asc_store(to, lanes);
}
