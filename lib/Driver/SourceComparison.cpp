// The other end of this exchange is python/hivm/_compare/command.py.

#include "SourceComparison.h"

#include "Subprocess.h"
#include "hivm/Reports/Reporting.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace llvm;

namespace hivm {

/// The interpreter and the compiles that it starts have tighter limits of their own.
constexpr unsigned kSeconds = 24 * 60 * 60;

static Error saveBuffer(const std::string &path, const Argument &argument) {
  const auto *memory = std::get_if<BufferArgument>(&argument);
  const rt::Buffer *buffer = memory ? memory->buffer.get() : nullptr;
  return writeFile(
      path, buffer ? StringRef(reinterpret_cast<char *>(buffer->data()), buffer->size()) : "");
}

/// Saves each buffer as `POSITION.before` and `POSITION.after`.
static Expected<json::Array> describeArguments(const std::string &folder, const Program &program,
                                               ArrayRef<Argument> before,
                                               ArrayRef<Argument> after) {
  json::Array arguments;
  for (auto [position, parameter, result] : enumerate(program.parameters(), after)) {
    if (parameter.role != Parameter::Role::User)
      continue;
    json::Object argument{{"position", position},
                          {"name", json::fixUTF8(parameter.name)},
                          {"type", StringRef(name(parameter.type))}};
    if (const auto *memory = std::get_if<BufferArgument>(&result)) {
      std::string stem = folder + "/" + std::to_string(position);
      if (Error error = joinErrors(saveBuffer(stem + ".before", before[position]),
                                   saveBuffer(stem + ".after", result)))
        return error;
      argument["start"] = memory->byteOffset;
    } else if (const auto *real = std::get_if<double>(&result)) {
      argument["float"] = to_string(format("%a", *real));
    } else {
      argument["integer"] = std::get<int64_t>(result);
    }
    arguments.push_back(std::move(argument));
  }
  return arguments;
}

/// A build folder has the package beside `bin`. Otherwise it is the one that is installed.
static Error runPython(const std::string &folder) {
  SmallString<128> beside(sys::fs::getMainExecutable(nullptr, nullptr));
  sys::path::remove_filename(beside);
  sys::path::append(beside, "..", "python");
  ErrorOr<std::string> python = sys::findProgramByName("python3");
  std::string script = "import sys; sys.path[0] = sys.argv[1];"
                       "from hivm._compare.command import answer; answer(sys.argv[2])";
  ToolExit outcome =
      python ? execute(folder, {*python, "-c", script, std::string(beside), folder}, kSeconds)
             : ToolExit{.reason = "there is no python3"};
  if (outcome.status == 0)
    return Error::success();
  StringRef output = StringRef(outcome.output).trim();
  return createStringError("--compare runs in the Python package hivm-sync, which failed: " +
                           outcome.reason + output.substr(output.rfind('\n') + 1));
}

Expected<SourceComparison> compareWithSource(const Input &source, const RunFlags &flags,
                                             const Program &program, const Scenario &scenario,
                                             ArrayRef<Argument> results) {
  Expected<ScratchFolder> scratch = makeScratchFolder("hivm-compare");
  if (!scratch)
    return scratch.takeError();
  const std::string &folder = **scratch;
  Expected<std::vector<Argument>> before = scenario.makeArguments(flags.run.launch.limits);
  if (!before)
    return before.takeError();
  Expected<json::Array> arguments = describeArguments(folder, program, *before, results);
  if (!arguments)
    return arguments.takeError();
  json::Value request = json::Object{
      {"name", json::fixUTF8(source.name())}, {"is_log", !source.isCompilerInput()},
      {"target", flags.vendor.target},        {"arch", StringRef(name(program.target().arch))},
      {"flags", flags.vendor.flags},          {"timeout", flags.vendor.timeoutSeconds},
      {"grid", json::Array(*flags.run.grid)}, {"all_stages", flags.stage == "all"},
      {"arguments", std::move(*arguments)}};
  if (Error error = joinErrors(writeFile(folder + "/request.json", to_string(request)),
                               writeFile(folder + "/source", source.text())))
    return error;
  if (Error error = runPython(folder))
    return error;

  Expected<rt::Report> report = reportFromJSON(readFile(folder + "/report.json"));
  if (!report)
    return report.takeError();
  Expected<json::Value> fields = json::parse(readFile(folder + "/fields.json"));
  if (!fields)
    return fields.takeError();
  return SourceComparison{std::move(report->findings), readFile(folder + "/text"),
                          std::move(*fields->getAsObject())};
}

} // namespace hivm
