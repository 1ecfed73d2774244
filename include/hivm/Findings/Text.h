// Helpers that word messages.

#pragma once

#include <cstdint>
#include <string>

namespace hivm {

/// Joins strings, integers and anything that has a `name`.
template <typename... Parts>
std::string cat(const Parts &...parts) {
  std::string text;
  auto append = [&]<typename Part>(const Part &part) {
    if constexpr (std::is_integral_v<Part>)
      text += std::to_string(part);
    else if constexpr (std::is_convertible_v<Part, std::string_view>)
      text += part;
    else
      text += name(part);
  };
  (append(parts), ...);
  return text;
}

/// "1 set", "2 sets".
inline std::string counted(uint64_t count, std::string_view noun) {
  return cat(count, " ", noun, count == 1 ? "" : "s");
}

} // namespace hivm
