// The host side that the examples share.

#pragma once

#include "acl/acl.h"

#include <cstdint>
#include <cstdio>
#include <vector>

struct Device {
  Device() {
    aclInit(nullptr);
    aclrtSetDevice(0);
  }
  ~Device() {
    aclrtResetDevice(0);
    aclFinalize();
  }
};

/// A copy of a vector in global memory.
template <typename T>
class DeviceArray {
public:
  explicit DeviceArray(const std::vector<T> &values) : bytes(values.size() * sizeof(T)) {
    aclrtMalloc(&address, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(address, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
  }
  DeviceArray(const DeviceArray &) = delete;
  ~DeviceArray() { aclrtFree(address); }

  uint8_t *data() const { return static_cast<uint8_t *>(address); }
  std::vector<T> read() const {
    std::vector<T> values(bytes / sizeof(T));
    aclrtSynchronizeDevice();
    aclrtMemcpy(values.data(), bytes, address, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
    return values;
  }

private:
  size_t bytes;
  void *address = nullptr;
};

/// Returns the program's exit status.
template <typename T>
int compare(const std::vector<T> &actual, const std::vector<T> &expected) {
  std::puts(actual == expected ? "the result is right" : "the result is wrong");
  return actual != expected;
}
