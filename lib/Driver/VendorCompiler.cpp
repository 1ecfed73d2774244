// Runs `bishengir-compile` in a scratch folder, without its closed back end, and takes its dump.

#include "hivm/Driver/VendorCompiler.h"

#include "Subprocess.h"
#include "hivm/Dialect/Companions/Companions.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace hivm {
namespace {

constexpr StringLiteral kTargetPrefix = "#hacc.target<\"";

/// What differs between the vendor's two builds.
struct Build {
  StringLiteral program, backEnd;
  /// The first pass whose output we do not run.
  StringLiteral dumpBefore;
};

const Build &buildFor(Arch arch) {
  static constexpr Build for2201 = {"bishengir-compile", "hivmc", "convert-hivm-to-std"};
  // `bishengir-compile` would only start this one, and the time limit would then miss it.
  static constexpr Build for3510 = {"bishengir-compile-a5", "hivmc-a5",
                                    "convert-vector-to-hivmave"};
  return arch == Arch::Dav2201 ? for2201 : for3510;
}

std::string packageDirectory(const std::string &scratch) {
  ErrorOr<std::string> python = sys::findProgramByName("python3");
  if (!python)
    return "";
  ToolExit outcome = execute(scratch,
                             {*python, "-c",
                              "import sys; del sys.path[0]; import importlib.util as u;"
                              "print(*u.find_spec('ascendnpuir').submodule_search_locations)"},
                             /*seconds=*/30);
  return outcome.status == 0 ? (StringRef(outcome.output).trim() + "/bin").str() : "";
}

/// For the text from the start of a `linalg.reduce` on.
bool comparesUnsigned(StringRef reduction) {
  return reduction.substr(0, reduction.find("linalg.yield")).contains("arith.cmpi u");
}

/// Makes the source name `part`, and fit a compiler that is newer than the Triton that wrote it.
std::string adapt(StringRef source, StringRef part, Arch arch) {
  Regex target("#hacc\\.target<\"[^\"]*\">");
  std::string replacement = (kTargetPrefix + part + "\">").str(), result;
  for (StringRef line : split(source, '\n')) {
    std::string adapted = line.contains(kTargetPrefix) ? target.sub(replacement, line) : line.str();
    size_t mode = line.find("reduce_mode = ");
    if (arch == Arch::Dav3510 && mode != StringRef::npos && line.contains("_with_index\"") &&
        !line.contains("unsigned_src"))
      adapted.insert(mode, comparesUnsigned(source.substr(line.data() - source.data()))
                               ? "unsigned_src = \"true\", "
                               : "unsigned_src = \"false\", ");
    result += adapted + '\n';
  }
  return result;
}

/// Drops the lines that only say that something failed, and what each new attempt says again.
std::string diagnostics(StringRef log) {
  Regex location("^loc\\(\"([^\"]*)\":([0-9]+):([0-9]+)\\):");
  Regex noise("Failed to run .*pipeline|^(loc\\([^)]*\\): *)+$|PLEASE submit a bug report");
  SetVector<StringRef> lines;
  for (StringRef line : split(log.split("Stack dump").first, '\n'))
    if (!line.trim().empty() && !noise.match(line))
      lines.insert(line);
  std::string result;
  for (StringRef line : lines)
    result += '\n' + location.sub("\\1:\\2:\\3:", line);
  return result;
}

/// The newest dump of the outermost module, since each attempt leaves one.
std::string lastDump(const std::string &dumps) {
  std::string newest;
  sys::TimePoint<> newestTime;
  std::error_code error;
  for (sys::fs::recursive_directory_iterator entry(dumps, error), end; !error && entry != end;
       entry.increment(error)) {
    ErrorOr<sys::fs::basic_file_status> status = entry->status();
    if (status && entry.level() == 1 && status->type() == sys::fs::file_type::regular_file &&
        status->getLastModificationTime() >= newestTime) {
      newest = entry->path();
      newestTime = status->getLastModificationTime();
    }
  }
  std::string text = readFile(newest);
  return StringRef(text).starts_with("// -----//") ? StringRef(text).split('\n').second.str()
                                                   : text;
}

} // namespace

std::string vendorPartName(StringRef target) {
  for (const Chip &chip : chips())
    if (target == StringRef(chip.name))
      return std::string(chip.usualPart);
  return target.str();
}

Expected<std::string> compileWithVendor(StringRef source, const VendorOptions &options) {
  StringRef requested = options.target;
  if (requested.empty())
    requested = source.split(kTargetPrefix).second.split('"').first;
  std::string part = vendorPartName(requested.empty() ? "dav-2201" : requested);
  std::optional<Target> target = Target::named(part);
  if (!target)
    return createStringError("unknown target '" + part +
                             "': expected dav-2201, dav-3510 or a part such as Ascend910B1");
  const Build &build = buildFor(target->arch);

  Expected<ScratchFolder> folder = makeScratchFolder("hivm-compile");
  if (!folder)
    return folder.takeError();
  const std::string &scratch = **folder;
  std::string dumps = scratch + "/dumps";

  std::string tools = options.directory.empty() ? packageDirectory(scratch) : options.directory;
  ErrorOr<std::string> compiler = tools.empty() ? sys::findProgramByName(build.program)
                                                : sys::findProgramByName(build.program, {tools});
  if (!compiler)
    return createStringError("a .ttadapter file needs the vendor's compiler, and " + build.program +
                             " is missing: pip install ascendnpu-ir==1.2.0");

  // The closed back end is not in the package. Without a stand-in that succeeds, the compiler
  // complains and starts again with its optimisations off.
  std::string backEnd = (scratch + "/" + build.backEnd).str(), input = scratch + "/kernel.mlir";
  if (Error error = writeFile(backEnd, "#!/bin/sh\n"))
    return error;
  sys::fs::setPermissions(backEnd, sys::fs::owner_all);
  if (Error error = writeFile(input, adapt(source, part, target->arch)))
    return error;

  std::vector<std::string> command = {"/usr/bin/env",
                                      "-u",
                                      "BISHENG_INSTALL_PATH",
                                      "PATH=" + scratch,
                                      "TMPDIR=" + scratch,
                                      "LLVM_DISABLE_SYMBOLIZATION=1",
                                      *compiler,
                                      input,
                                      "-o",
                                      scratch + "/kernel",
                                      "--target=" + part,
                                      "--enable-hfusion-compile=true",
                                      "--enable-hivm-compile=true",
                                      "--enable-triton-kernel-compile=true",
                                      "--mlir-disable-threading",
                                      "--mlir-print-op-on-diagnostic=false",
                                      ("--mlir-print-ir-before=" + build.dumpBefore).str()};
  if (options.logsStages)
    command.insert(command.end(), {"--mlir-print-ir-after-all", "--mlir-print-ir-after-change",
                                   "--mlir-print-op-generic"});
  else
    command.insert(command.end(), {"--mlir-print-debuginfo", "--mlir-print-ir-tree-dir=" + dumps});
  for (StringRef flag : options.flags) {
    command.push_back(flag.str());
    // The compiler hangs on the first of these without the second.
    if (flag.consume_front("--disable-auto-inject-block-sync") &&
        !flag.equals_insensitive("=false") && flag != "=0")
      command.emplace_back("--disable-auto-cv-work-space-manage");
  }

  ToolExit outcome = execute(scratch, command, options.timeoutSeconds);
  if (outcome.timedOut)
    return createStringError(
        formatv("the vendor's compiler did not finish in {0} s", options.timeoutSeconds));
  if (options.logsStages && !outcome.output.empty())
    return std::move(outcome.output);
  if (outcome.status < 0)
    return createStringError("the vendor's compiler stopped: " + outcome.reason +
                             diagnostics(outcome.output));
  if (outcome.status > 0)
    return createStringError("the vendor's compiler failed:" + diagnostics(outcome.output));
  std::string dump = lastDump(dumps);
  if (dump.empty())
    return createStringError("the vendor's compiler never reached " + build.dumpBefore +
                             diagnostics(outcome.output));
  return dump;
}

} // namespace hivm
