// The vendor's register functions have no barrier after a load.

#pragma once

__simd_vf__ inline void swapRows(__ubuf__ float *a, __ubuf__ float *b) {
  vector_f32 first, second;
  vlds(first, a, 0, NORM);
  vlds(second, b, 0, NORM);
  vsts(second, a, 0, NORM_B32, pset_b32(PAT_ALL));
  vsts(first, b, 0, NORM_B32, pset_b32(PAT_ALL));
}
