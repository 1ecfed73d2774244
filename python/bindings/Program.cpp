// Binds compiled kernels, their runs, and the memory of DLPack tensors.

#include "Unlocked.h"

#include "hivm/Driver/Program.h"
#include "hivm/Reports/Profile.h"
#include "hivm/Reports/Reporting.h"

#include "llvm/Support/FormatVariadic.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

namespace hivm::python {
namespace {

struct CompiledKernel {
  std::shared_ptr<Context> context;
  std::unique_ptr<Program> program;
};

/// A name, and the bytes that the kernel changes in place.
using Memory =
    std::tuple<std::string, nb::ndarray<uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>>;
/// Which memory an array lies in, at which byte, and its shape.
using Placement = std::tuple<size_t, int64_t, std::vector<int64_t>>;
using Value = std::optional<std::variant<int64_t, double, Placement>>;

CompiledKernel compile(Module &module, const std::string &target, const std::string &entry,
                       bool computeData) {
  std::lock_guard lock(module.context->mutex);
  Diagnostics diagnostics(*module.context);
  auto program = Program::compile(*module.op, {target, entry, computeData});
  if (!program)
    diagnostics.fail(llvm::toString(program.takeError()));
  return {module.context, std::move(*program)};
}

nb::list parameters(const CompiledKernel &kernel) {
  nb::list result;
  for (const Parameter &parameter : kernel.program->parameters())
    result.append(nb::make_tuple(parameter.name, name(parameter.type), bool(parameter.memref),
                                 parameter.role == Parameter::Role::User));
  return result;
}

std::vector<Argument> makeArguments(const std::vector<Memory> &memories,
                                    const std::vector<Value> &values) {
  std::vector<std::shared_ptr<rt::Buffer>> buffers;
  for (const auto &[name, bytes] : memories) {
    std::span<std::byte> span(reinterpret_cast<std::byte *>(bytes.data()), bytes.size());
    buffers.emplace_back(std::make_shared<rt::Buffer>(name, span))->isOutput = true;
  }
  std::vector<Argument> arguments;
  for (const Value &value : values) {
    if (!value) {
      arguments.emplace_back();
    } else if (const auto *placement = std::get_if<Placement>(&*value)) {
      const auto &[memory, byteOffset, shape] = *placement;
      arguments.emplace_back(
          BufferArgument{.buffer = buffers.at(memory), .shape = shape, .byteOffset = byteOffset});
    } else if (const auto *integer = std::get_if<int64_t>(&*value)) {
      arguments.emplace_back(*integer);
    } else {
      arguments.emplace_back(std::get<double>(*value));
    }
  }
  return arguments;
}

/// Returns the report as JSON and as text, and what the kernel printed.
nb::tuple run(const CompiledKernel &kernel, const std::vector<Memory> &memories,
              const std::vector<Value> &values, std::optional<std::array<int64_t, 3>> grid,
              std::optional<int64_t> blocks, std::optional<uint64_t> maxSteps, bool fixes,
              bool profiles) {
  std::string printed, text;
  RunOptions options{grid, blocks};
  options.launch.limits.steps = maxSteps.value_or(options.launch.limits.steps);
  options.launch.print = [&](std::string_view more) { printed += more; };
  std::vector<Argument> arguments = makeArguments(memories, values);
  options.inspected.emplace();
  for (auto [position, value] : llvm::enumerate(values))
    if (value)
      options.inspected->push_back(position);
  Profile profile{kernel.program->sites(), Timing::of(kernel.program->target().arch)};
  if (profiles)
    options.launch.timeline = &profile.timeline;
  rt::Report report;
  runInterruptibly([&](const std::atomic<bool> &isInterrupted) {
    options.launch.keepGoing = [&](uint64_t) { return !isInterrupted; };
    report = valueOrThrow<std::invalid_argument>(kernel.program->run(arguments, options));
  });
  if (!fixes)
    for (rt::Finding &finding : report.findings)
      finding.fix.reset();

  llvm::raw_string_ostream os(text);
  std::lock_guard lock(kernel.context->mutex);
  printReport(report, kernel.context->sources, os);
  Ruling ruling = Ruling::of(report, /*warningsAreErrors=*/false, kernel.program->subject());
  llvm::json::Object fields = toJSON(ruling);
  if (profiles) {
    profile.print(report.stats, kernel.context->sources, os);
    profile.addTo(*fields.getObject("stats"));
  }
  std::string json = llvm::formatv("{0}", llvm::json::Value(std::move(fields)));
  return nb::make_tuple(decode(json), decode(text), decode(printed));
}

template <typename... Access>
std::optional<nb::tuple> viewAs(nb::handle tensor) {
  nb::ndarray<Access...> array;
  if (!nb::try_cast(tensor, array, /*convert=*/false))
    return std::nullopt;
  if (array.device_type() != nb::device::cpu::value)
    throw nb::type_error("it is not in CPU memory");
  nb::dlpack::dtype type = array.dtype(), bits = type;
  bits.code = uint8_t(nb::dlpack::dtype_code::UInt);
  std::vector<size_t> shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  nb::ndarray<nb::numpy, Access...> view(array.data(), shape.size(), shape.data(), tensor,
                                         array.stride_ptr(), bits);
  return nb::make_tuple(view, type.code);
}

/// NumPy's own `from_dlpack` refuses bf16 and the 8-bit floats. This returns the elements as
/// unsigned integers of the same width, and the DLPack code of their real type.
nb::tuple viewDLPack(nb::handle tensor) {
  if (std::optional<nb::tuple> view = viewAs<>(tensor))
    return *view;
  if (std::optional<nb::tuple> view = viewAs<nb::ro>(tensor))
    return *view;
  throw nb::type_error("its DLPack export failed");
}

} // namespace

void bindProgram(nb::module_ &extension) {
  using namespace nb::literals;
  nb::class_<CompiledKernel>(extension, "Program")
      .def_prop_ro("name", [](const CompiledKernel &kernel) { return kernel.program->name(); })
      .def_prop_ro("arch",
                   [](const CompiledKernel &kernel) { return name(kernel.program->target().arch); })
      .def("can_run", [](const CompiledKernel &kernel) { return kernel.program->canRun(); })
      .def("parameters", parameters)
      .def("run", run, "memories"_a, "values"_a, "grid"_a.none(), "blocks"_a.none(),
           "max_steps"_a.none(), "fixes"_a, "profile"_a = false);
  extension.def("compile", compile);
  extension.def("view_dlpack", viewDLPack);
}

} // namespace hivm::python
