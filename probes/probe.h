// The host side of every probe. Its kernel has to leave in `out` what it finds in `in`.

#pragma once

#include "acl/acl.h"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

constexpr uint32_t kCount = 16384;

// A card shows a race only now and then.
#ifdef __HIVM_CC__
constexpr int kRounds = 1;
#else
constexpr int kRounds = 500;
#endif

struct Launch {
  /// `scratch` has twice `kCount` words, and starts as zeros.
  uint8_t *in, *out, *scratch;
  /// The number of the case, in the order of the file's first lines.
  uint32_t variant;
  aclrtStream stream;
};
void launch(const Launch &given);

inline void require(aclError error, const char *who = "an acl call") {
  if (error) {
    std::printf("probe: %s ends with error %d\n", who, error);
    std::exit(2);
  }
}

int main(int argc, char **argv) {
  constexpr size_t kBytes = kCount * sizeof(int32_t);
  Launch given = {};
  given.variant = argc > 1 ? std::atoi(argv[1]) : 0;
  require(aclInit(nullptr));
  require(aclrtSetDevice(0));
  require(aclrtCreateStream(&given.stream));
  for (uint8_t **buffer : {&given.in, &given.out, &given.scratch})
    require(aclrtMalloc((void **)buffer, 2 * kBytes, ACL_MEM_MALLOC_HUGE_FIRST));

  std::vector<int32_t> in(kCount), out(kCount);
  int wrong = 0;
  for (int round = 0; round < kRounds; ++round) {
    // What the last round left on the chip must not look right.
    std::iota(in.begin(), in.end(), 1 + round * kCount);
    require(aclrtMemcpy(given.in, kBytes, in.data(), kBytes, ACL_MEMCPY_HOST_TO_DEVICE));
    require(aclrtMemset(given.scratch, 2 * kBytes, 0, 2 * kBytes));
    launch(given);
    require(aclrtSynchronizeStream(given.stream), "the kernel");
    require(aclrtMemcpy(out.data(), kBytes, given.out, kBytes, ACL_MEMCPY_DEVICE_TO_HOST));
    wrong += out != in;
  }
  std::printf("probe: wrong in %d of %d\n", wrong, kRounds);
  aclrtDestroyStream(given.stream);
  aclrtResetDevice(0);
  aclFinalize();
}
