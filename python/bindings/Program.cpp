// Binds compiled kernels, their runs, and the memory of DLPack tensors.

#include "Unlocked.h"

#include "hivm/Driver/Program.h"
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

#include <future>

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

/// Runs on a thread of its own, so that Python's signal handlers run here and not on a fiber.
llvm::Expected<rt::Report> runInterruptibly(const Program &program,
                                            std::vector<Argument> &arguments, RunOptions options) {
  std::atomic<bool> interrupted = false;
  options.launch.keepGoing = [&](uint64_t) { return !interrupted; };
  std::optional<llvm::Expected<rt::Report>> report;
  runUnlocked([&] {
    auto run = std::async(std::launch::async, [&] { return program.run(arguments, options); });
    while (run.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
      nb::gil_scoped_acquire locked;
      interrupted = interrupted || mustStop() || PyErr_CheckSignals() != 0;
    }
    report = run.get();
  });
  if (!interrupted)
    return std::move(*report);
  llvm::consumeError(report->takeError());
  throw nb::python_error();
}

/// Returns the report as JSON and as text, and what the kernel printed.
nb::tuple run(const CompiledKernel &kernel, const std::vector<Memory> &memories,
              const std::vector<Value> &values, std::optional<std::array<int64_t, 3>> grid,
              std::optional<int64_t> blocks, std::optional<uint64_t> maxSteps, bool fixes) {
  std::string printed, text;
  RunOptions options{grid, blocks};
  options.launch.limits.steps = maxSteps.value_or(options.launch.limits.steps);
  options.launch.print = [&](std::string_view more) { printed += more; };
  std::vector<Argument> arguments = makeArguments(memories, values);
  options.inspected.emplace();
  for (auto [position, value] : llvm::enumerate(values))
    if (value)
      options.inspected->push_back(position);
  rt::Report report = valueOrThrow<std::invalid_argument>(
      runInterruptibly(*kernel.program, arguments, std::move(options)));
  if (!fixes)
    for (rt::Finding &finding : report.findings)
      finding.fix.reset();

  llvm::raw_string_ostream os(text);
  printReport(report, kernel.context->sources, os);
  Ruling ruling = Ruling::of(report, /*warningsAreErrors=*/false, kernel.program->subject());
  std::string json = llvm::formatv("{0}", llvm::json::Value(toJSON(ruling)));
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
           "max_steps"_a.none(), "fixes"_a);
  extension.def("compile", compile);
  extension.def("view_dlpack", viewDLPack);
}

} // namespace hivm::python
