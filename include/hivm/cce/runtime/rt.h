// The calls of CANN's lower runtime that programs make beside those of acl.

#pragma once

#include "../acl/acl.h"

typedef int32_t rtError_t;
static const rtError_t RT_ERROR_NONE = 0;

static inline rtError_t rtGetC2cCtrlAddr(uint64_t *address, uint32_t *bytes) {
  void *unit = NULL;
  rtError_t error = aclrtGetHardwareSyncAddr(&unit);
  *address = (uint64_t)unit;
  *bytes = sizeof(uint64_t);
  return error;
}

static inline rtError_t rtGetAiCoreCount(uint32_t *count) {
  int64_t cores = 0;
  rtError_t error = aclrtGetDeviceInfo(0, ACL_DEV_ATTR_AICORE_CORE_NUM, &cores);
  *count = (uint32_t)cores;
  return error;
}
