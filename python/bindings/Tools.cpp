// Binds the two commands, the targets and the vendor's compiler.

#include "Unlocked.h"

#include "hivm/Driver/RunMain.h"
#include "hivm/Driver/VendorCompiler.h"
#include "hivm/Opt/OptMain.h"
#include "hivm/Target/Target.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace hivm::python {
namespace {

template <int (*Main)(int, char **)>
int command(const std::vector<nb::bytes> &arguments) {
  std::vector<char *> argv;
  for (const nb::bytes &argument : arguments)
    argv.push_back(const_cast<char *>(argument.c_str()));
  argv.push_back(nullptr);
  int status = Main(int(arguments.size()), argv.data());
  llvm::outs().flush();
  return status;
}

std::tuple<std::string_view, std::string, int, int> describeTarget(const std::string &spelling) {
  std::optional<Target> target = Target::named(spelling);
  if (!target)
    throw std::invalid_argument("unknown target '" + spelling +
                                "': expected dav-2201, dav-3510 or a part such as Ascend910B1");
  return {name(target->arch), vendorPartName(spelling), target->cubeCores, target->vectorCores};
}

/// The fields of `Chip` that the Python frontend asks for.
nb::dict chipTraits(const std::string &spelling) {
  const Chip &chip = Target::named(spelling).value().chip();
  nb::dict traits;
  traits["cores_share_memories"] = chip.coresShareMemories;
  traits["slots_name_halves"] = chip.library.slotsNameHalves;
  traits["computes_every_row"] = chip.library.computesEveryRow;
  return traits;
}

std::string vendorCompile(const std::string &source, const std::string &target,
                          const std::vector<std::string> &flags, unsigned timeout,
                          const std::string &directory, bool logsStages) {
  std::string compiled;
  runUnlocked([&] {
    compiled = valueOrThrow<CompileError>(
        compileWithVendor(source, {target, flags, timeout, directory, logsStages}));
  });
  return compiled;
}

} // namespace

void bindTools(nb::module_ &extension) {
  extension.def("run_main", command<runMain>);
  extension.def("opt_main", command<optMain>);
  extension.def("describe_target", describeTarget);
  extension.def("chip_traits", chipTraits);
  extension.def("vendor_compile", vendorCompile);
}

} // namespace hivm::python
