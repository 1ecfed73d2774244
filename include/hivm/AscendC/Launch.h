// The host's side of a kernel that is written in C++: its tensors, and its launch on the executor.

#pragma once

#include "hivm/Runtime/Launch.h"

#include <bit>
#include <iosfwd>
#include <ranges>
#include <source_location>
#include <tuple>

namespace AscendC {

using half = _Float16;

/// Which cores make up a block. Cross-core flags work only in the `MIX` types.
enum KernelMetaType : uint8_t {
  KERNEL_TYPE_AIV_ONLY,
  KERNEL_TYPE_AIC_ONLY,
  KERNEL_TYPE_MIX_AIV_1_0,
  KERNEL_TYPE_MIX_AIC_1_0,
  KERNEL_TYPE_MIX_AIC_1_1,
  KERNEL_TYPE_MIX_AIC_1_2,
};

template <typename T>
class GlobalTensor;

} // namespace AscendC

namespace hivm::asc {

struct Config {
  /// An architecture or a part.
  std::string target = "dav-2201";
  AscendC::KernelMetaType type = AscendC::KERNEL_TYPE_AIV_ONLY;
  int64_t blocks = 1;
  rt::Limits limits = {};
};

/// An array of the host, which the kernel receives as a `GlobalTensor<T>` and changes in place.
template <typename T>
struct Global {
  /// What findings call it.
  std::string name;
  std::span<T> elements;
};
template <std::ranges::contiguous_range Range>
Global(std::string, Range &) -> Global<std::ranges::range_value_t<Range>>;

namespace detail {

using Where = std::source_location;

/// A tensor without its C++ type.
struct Address {
  rt::Handle handle;
  int64_t byte;
  rt::ElementType type;
  /// The buffer that it was cut from, if the kernel gave its size.
  int64_t bufferStart = 0, bufferBytes = 0;

  /// What the executor counts its elements from.
  int64_t base() const { return bufferBytes ? bufferStart : byte; }
  int64_t offset() const { return (byte - base()) * 8 / bitWidth(type); }
};

template <typename T>
consteval rt::ElementType elementType() {
  using enum rt::ElementType;
  if constexpr (std::is_same_v<T, AscendC::half>) {
    return F16;
  } else if constexpr (std::is_same_v<T, float>) {
    return F32;
  } else {
    static_assert(std::is_integral_v<T>, "elements are half, float or integers");
    constexpr size_t index = std::bit_width(sizeof(T)) - 1;
    return std::is_signed_v<T> ? std::array{I8, I16, I32, I64}[index]
                               : std::array{U8, U16, U32, U64}[index];
  }
}

using Arrays = std::vector<Global<std::byte>>;

template <typename T>
AscendC::GlobalTensor<T> pass(Arrays &arrays, const Global<T> &array) {
  arrays.push_back({array.name, std::as_writable_bytes(array.elements)});
  return AscendC::GlobalTensor<T>(
      Address{rt::kFirstGlobalHandle + std::ssize(arrays) - 1, 0, elementType<T>()});
}

template <typename T>
T pass(Arrays &, const T &value) {
  static_assert(!std::is_pointer_v<T>, "accesses through a pointer are not checked: pass a Global");
  return value;
}

rt::Report run(const Config &config, const Arrays &arrays, const std::function<void()> &kernel);

} // namespace detail

/// Calls `kernel(arguments...)` once on every core, and judges its sync for every schedule.
///
/// Throws `std::invalid_argument` for an unknown target, no blocks or overlapping arrays, and
/// passes on what the kernel throws. A core that hangs or is stopped never runs its destructors.
template <typename Kernel, typename... Arguments>
[[nodiscard]] rt::Report launch(const Config &config, const Kernel &kernel,
                                const Arguments &...arguments) {
  detail::Arrays arrays;
  const std::tuple<decltype(detail::pass(arrays, arguments))...> passed{
      detail::pass(arrays, arguments)...};
  return detail::run(config, arrays, [&] { std::apply(kernel, passed); });
}

/// Prints the findings as compiler diagnostics, and then the verdict.
void print(std::ostream &os, const rt::Report &report);

} // namespace hivm::asc
