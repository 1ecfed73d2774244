// Atomics, cache hints and address spaces.

#pragma once

namespace hivm_simt {

/// A pointer of any address space.
struct Address {
  Address(const volatile void *pointer) : space(0), bits((uint64_t)pointer) {}
  Address(const volatile __attribute__((address_space(6))) void *pointer)
      : space(6), bits((uint64_t)pointer) {}
  int space;
  uint64_t bits;
};

template <typename T>
inline auto valueAt(T *pointer) {
  return *pointer;
}
/// `T` without its qualifiers and its address space. A parameter of this type is not deduced.
template <typename T>
using Plain = decltype(valueAt((T *)0));

template <typename T>
inline T peek(Address at) {
  T old;
  __hivm_simt_peek(at.space, at.bits, sizeof old, &old);
  return old;
}

template <typename T, typename Update>
inline T update(Address at, Update next, __hivm_simt_atomic kind = __hivm_simt_computes) {
  T old = peek<T>(at), value = next(old);
  __hivm_simt_update(at.space, at.bits, sizeof value, &value, kind);
  return old;
}

} // namespace hivm_simt

#define HIVM_ATOMIC(builtin, alias, next, ...)                                                     \
  template <typename T>                                                                            \
  inline hivm_simt::Plain<T> builtin(T *address, hivm_simt::Plain<T> value) {                      \
    using Value = hivm_simt::Plain<T>;                                                             \
    return hivm_simt::update<Value>(                                                               \
        address, [value](Value old) -> Value { return next; }, ##__VA_ARGS__);                     \
  }                                                                                                \
  template <typename T>                                                                            \
  inline hivm_simt::Plain<T> alias(T *address, hivm_simt::Plain<T> value) {                        \
    return builtin(address, value);                                                                \
  }
HIVM_ATOMIC(__atomic_add, atomicAdd, old + value)
HIVM_ATOMIC(__atomic_sub, atomicSub, old - value)
HIVM_ATOMIC(__atomic_exch, atomicExch, value, __hivm_simt_exchanges)
HIVM_ATOMIC(__atomic_max, atomicMax, __max(old, value))
HIVM_ATOMIC(__atomic_min, atomicMin, __min(old, value))
HIVM_ATOMIC(__atomic_inc, atomicInc, old >= value ? 0 : old + 1)
HIVM_ATOMIC(__atomic_dec, atomicDec, old == 0 || old > value ? value : old - 1)
HIVM_ATOMIC(__atomic_and, atomicAnd, old &value)
HIVM_ATOMIC(__atomic_or, atomicOr, old | value)
HIVM_ATOMIC(__atomic_xor, atomicXOr, old ^ value)
#undef HIVM_ATOMIC

template <typename T>
inline hivm_simt::Plain<T> __atomic_cas(T *address, hivm_simt::Plain<T> expected,
                                        hivm_simt::Plain<T> value) {
  using namespace hivm_simt;
  Address at = address;
  auto old = peek<Plain<T>>(at);
  if (bitsAs<uint64_t>(old) == bitsAs<uint64_t>(expected))
    __hivm_simt_update(at.space, at.bits, sizeof value, &value, __hivm_simt_swaps);
  else
    __hivm_simt_keep(at.space, at.bits, sizeof value);
  return old;
}
template <typename T>
inline hivm_simt::Plain<T> atomicCAS(T *address, hivm_simt::Plain<T> expected,
                                     hivm_simt::Plain<T> value) {
  return __atomic_cas(address, expected, value);
}

// Caches are not modelled, so these are plain accesses.
enum class LD_L2CacheType { L2_CACHE_HINT_NORMAL_FV };
enum class ST_L2CacheType { L2_CACHE_HINT_NORMAL_FV };
enum class L1CacheType { NON_CACHEABLE, CACHEABLE };

template <LD_L2CacheType = {}, L1CacheType = {}, typename T>
inline hivm_simt::Plain<T> __ldg(T *address) {
  return *address;
}
template <ST_L2CacheType = {}, L1CacheType = {}, typename T>
inline void __stg(T *address, hivm_simt::Plain<T> value) {
  *address = value;
}

static inline unsigned __isGlobal(const void *pointer) {
  return __hivm_simt_space_of((uint64_t)pointer) == 1;
}
static inline unsigned __isUbuf(const void *pointer) {
  return __hivm_simt_space_of((uint64_t)pointer) == 6;
}
static inline unsigned __isLocal(const void *pointer) {
  return !__isGlobal(pointer) && !__isUbuf(pointer);
}
