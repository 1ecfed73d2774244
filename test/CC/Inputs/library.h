// A register function as the vendor writes them, with no barrier after its loads.

#pragma once
#pragma clang system_header

__simd_vf__ inline void swapInLibrary(__ubuf__ float *a, __ubuf__ float *b) {
  vector_float first, second;
  asc_load(first, a);
  asc_load(second, b);
  asc_store(a, second);
  asc_store(b, first);
}
