// Plain C++, which the host's own compiler builds. With an argument, two blocks race.

#include "acl/acl.h"

#include <cstdio>

// The project sets it.
#ifndef LAST
#define LAST 0
#endif

void launch(int blocks, int *out);

int main(int argc, char **) {
  int values[32];
  void *out = nullptr;
  aclrtSetDevice(0);
  aclrtMalloc(&out, sizeof(values), ACL_MEM_MALLOC_HUGE_FIRST);
  launch(argc, static_cast<int *>(out));
  aclrtSynchronizeDevice();
  aclrtMemcpy(values, sizeof(values), out, sizeof(values), ACL_MEMCPY_DEVICE_TO_HOST);
  std::printf("%d %d\n", values[0], values[LAST]);
}
