// The structs in which calls take their fields.

#pragma once

#include "basics.h"

namespace hivm_api {

/// Converts to whichever number or enum the field is.
template <typename From>
struct Argument {
  From value;
  template <typename To, typename = std::enable_if_t<!std::is_aggregate_v<To>>>
  constexpr operator To() const {
    return To(value);
  }
};

/// Gives `Fields` a constructor that takes at least `least` of them, in order. The number of
/// arguments is what tells one struct from another in a call with braces.
template <typename Fields, unsigned least>
struct Positional : Fields {
  constexpr Positional() = default;
  template <typename... Each, typename = std::enable_if_t<sizeof...(Each) >= least>,
            typename = decltype(Fields{Argument<Each>()...})>
  constexpr Positional(Each... each) : Fields{Argument<Each>{each}...} {}
};

} // namespace hivm_api

#define HIVM_PARAMS(Name, least, ...)                                                              \
  struct Name##Fields {                                                                            \
    __VA_ARGS__                                                                                    \
  };                                                                                               \
  struct Name : hivm_api::Positional<Name##Fields, least> {                                        \
    using Positional::Positional;                                                                  \
  }
