// One launch of a C++ kernel. Compiled IR brings its sites along; this finds them as they first
// run.

#pragma once

#include "hivm/AscendC/Instructions.h"

namespace hivm::asc {

/// A core may be dropped inside any call of the runtime, so no frame may own memory across one.
class Session {
public:
  explicit Session(const Config &config);
  rt::Report run(const detail::Arrays &arrays, const std::function<void()> &kernel);

  /// The launch that is running on this thread. Throws `std::logic_error` outside a kernel.
  static Session &current();

  /// The site of a call. `variant` tells apart the sites of one call, as in a template, and
  /// `describe` completes a new one.
  rt::SiteId siteOf(detail::Where where, std::string_view op, std::string variant = {},
                    const std::function<void(rt::Site &)> &describe = {});
  /// Says that the running core's next instruction is that of `site`.
  void reach(rt::SiteId site);

  const Target &target() const { return launch.target; }

  /// Of modes 0 to 2, the one in which each cross-core flag was last set.
  std::map<int64_t, CrossCoreMode> lastModes;

private:
  /// Line, column, file, op and variant.
  using SiteKey = std::tuple<uint32_t, uint32_t, std::string_view, std::string_view, std::string>;

  void runCore(const std::function<void()> &kernel);

  AscendC::KernelMetaType type;
  rt::Launch launch;
  std::vector<rt::Site> sites;
  std::map<SiteKey, rt::SiteId> siteIds;
  int64_t calls = 0;
  std::exception_ptr thrown;
};

} // namespace hivm::asc
