// The host's side of a test: a device, a few buffers, and the case that the command line names.

#pragma once

#include "acl/acl.h"

#include <stdio.h>
#include <string.h>

template <typename T = float>
T *deviceArray(size_t count) {
  void *array = nullptr;
  aclrtMalloc(&array, count * sizeof(T), ACL_MEM_MALLOC_HUGE_FIRST);
  return static_cast<T *>(array);
}

/// Waits for the device first.
template <typename T>
T valueAt(const T *element) {
  T value;
  aclrtSynchronizeDevice();
  aclrtMemcpy(&value, sizeof(T), element, sizeof(T), ACL_MEMCPY_DEVICE_TO_HOST);
  return value;
}

inline const char *chosenCase = "";
inline bool is(const char *name) { return !strcmp(chosenCase, name); }

void test();

#ifndef NO_MAIN
int main(int argc, char **argv) {
  chosenCase = argc > 1 ? argv[1] : "";
  aclInit(nullptr);
  aclrtSetDevice(0);
  test();
  aclrtResetDevice(0);
  aclFinalize();
}
#endif

/// Stores a value where the host and the next kernel will see it.
template <typename T>
__aicore__ inline void publish(__gm__ T *to, T value) {
  *to = value;
  dcci(to, SINGLE_CACHE_LINE);
}
