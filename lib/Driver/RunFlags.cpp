// Declares and checks the flags of `hivm-run`.

#include "RunFlags.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace hivm {

namespace {
/// LLVM registers an option when it is constructed, so these exist only once `hivm-run` starts.
struct Options {
  cl::OptionCategory kernel{"Kernel and launch"}, results{"Results"}, time{"Estimated time"},
      limits{"Limits"};

  cl::opt<std::string> input{cl::Positional, cl::Required,
                             cl::desc("<.mlir file, compiler log or .ttadapter file>"),
                             cl::cat(kernel)};
  cl::opt<std::string> target{
      "target", cl::value_desc("T"), cl::cat(kernel),
      cl::desc("dav-2201, dav-3510 or a part's name (default: the module's, else dav-2201)")};
  cl::opt<std::string> entry{"entry", cl::value_desc("NAME"), cl::cat(kernel),
                             cl::desc("The kernel to run, if the file holds several")};
  cl::opt<std::string> stage{
      "stage", cl::value_desc("NAME"), cl::cat(kernel),
      cl::desc("The dump of a log to run; 'all' finds the first pass that breaks the kernel")};
  cl::opt<std::string> grid{"grid", cl::value_desc("X,Y,Z"), cl::cat(kernel),
                            cl::desc("Fills the last three arguments of a Triton kernel")};
  cl::opt<int64_t> blocks{"block-dim", cl::value_desc("N"), cl::cat(kernel),
                          cl::desc("Blocks to launch (default: the grid's size, else 1)")};
  cl::list<std::string> arguments{
      "arg", cl::value_desc("I=V"), cl::cat(kernel),
      cl::desc("An argument, by position or name: a number, [0,64] or @file.npy")};
  cl::list<std::string> sweeps{
      "sweep", cl::value_desc("I=A..B"), cl::cat(kernel),
      cl::desc("Runs every value of an integer argument, and reports the smallest that fails")};
  cl::list<std::string> compilerFlags{
      "compiler-flag", cl::value_desc("FLAG"), cl::cat(kernel),
      cl::desc("Goes to the vendor's compiler, which compiles a .ttadapter file first")};
  cl::opt<bool> noData{
      "no-data", cl::cat(kernel),
      cl::desc("Checks sync only, skipping arithmetic that no branch or address depends on")};
  cl::opt<bool> overruns{
      "overruns", cl::cat(kernel),
      cl::desc("Warns of an access that leaves its own buffer but not its memory")};

  cl::list<std::string> outputs{"out", cl::value_desc("I=file.npy"), cl::cat(results),
                                cl::desc("Saves a buffer after a clean run")};
  cl::list<std::string> expectations{"expect", cl::value_desc("I=@file.npy"), cl::cat(results),
                                     cl::desc("Compares a buffer after the run")};
  cl::opt<double> rtol{"rtol", cl::cat(results),
                       cl::desc("Relative tolerance of --expect (default: by element type)")};
  cl::opt<double> atol{"atol", cl::cat(results),
                       cl::desc("Absolute tolerance of --expect (default: by element type)")};
  cl::opt<std::string> json{"json", cl::value_desc("FILE"), cl::cat(results),
                            cl::desc("Writes the report as JSON; '-' is standard output")};
  cl::opt<bool> werror{"werror", cl::cat(results), cl::desc("Warnings fail the run")};

  cl::opt<bool> profile{
      "profile", cl::cat(time),
      cl::desc("Prints each pipe's busy and stalled share, and the waits on the critical path")};
  cl::opt<std::string> trace{"trace", cl::value_desc("FILE"), cl::cat(time),
                             cl::desc("Writes a timeline for Perfetto, and implies --profile")};
  cl::list<std::string> timing{"timing", cl::value_desc("NAME=V"), cl::cat(time),
                               cl::CommaSeparated,
                               cl::desc("Overrides a figure of the model, as in gm-latency=500")};
  cl::opt<double> latencyScale{"latency-scale", cl::value_desc("F"), cl::init(1), cl::cat(time),
                               cl::desc("Multiplies every assumed latency")};

  cl::opt<uint64_t> maxSteps{"max-steps", cl::init(rt::Limits().steps), cl::cat(limits),
                             cl::desc("Instructions and loop iterations of one run")};
  cl::opt<int64_t> maxBlocks{"max-blocks", cl::init(rt::Limits().blocks), cl::cat(limits),
                             cl::desc("Blocks of one launch")};
  cl::opt<int64_t> maxBuffer{"max-buffer-bytes", cl::init(rt::Limits().bufferBytes),
                             cl::cat(limits), cl::desc("Size of a buffer that no file gives")};
  cl::opt<unsigned> compileTimeout{"compile-timeout", cl::init(VendorOptions().timeoutSeconds),
                                   cl::cat(limits), cl::desc("Seconds for the vendor's compiler")};
  cl::opt<uint64_t> maxInput{"max-input-bytes", cl::init(InputLimits().maxBytes), cl::cat(limits),
                             cl::desc("Size of the input file")};
  cl::opt<unsigned> maxNesting{"max-nesting", cl::init(InputLimits().maxNesting), cl::cat(limits),
                               cl::desc("Depth of brackets in the input")};
};
} // namespace

template <typename T>
static std::optional<T> ifGiven(const cl::opt<T> &option) {
  return option.getNumOccurrences() ? std::optional<T>(option) : std::nullopt;
}

/// Sizes that are left out are 1.
static std::optional<std::array<int64_t, 3>> parseGrid(StringRef text) {
  std::array<int64_t, 3> grid = {1, 1, 1};
  size_t axis = 0;
  for (StringRef size : split(text, ','))
    if (axis == grid.size() || size.trim().getAsInteger(10, grid[axis++]))
      return std::nullopt;
  return grid;
}

std::optional<RunFlags> RunFlags::parse(int argc, char **argv) {
  static Options options;
  cl::HideUnrelatedOptions({&options.kernel, &options.results, &options.time, &options.limits});
  cl::SetVersionPrinter([](raw_ostream &os) { os << "hivm-run " HIVM_VERSION "\n"; });
  if (!cl::ParseCommandLineOptions(
          argc, argv, "Runs an Ascend kernel on modelled cores, and checks its synchronisation.\n",
          &errs()))
    return std::nullopt;

  RunFlags flags{options.input, options.stage, options.json, options.trace};
  flags.printsProfile = options.profile || !flags.trace.empty();
  flags.warningsAreErrors = options.werror;
  flags.inputLimits = {options.maxInput, options.maxNesting};
  flags.vendor.target = options.target;
  flags.vendor.timeoutSeconds = options.compileTimeout;
  append_range(flags.vendor.flags, options.compilerFlags);
  flags.compile = {options.target, options.entry, !options.noData};
  flags.run.blocks = ifGiven(options.blocks);
  flags.run.launch.reportsOverruns = options.overruns;
  flags.run.launch.limits.steps = options.maxSteps;
  flags.run.launch.limits.blocks = options.maxBlocks;
  flags.run.launch.limits.bufferBytes = options.maxBuffer;
  flags.scenario = {options.arguments, options.expectations,  options.outputs,
                    options.sweeps,    ifGiven(options.rtol), ifGiven(options.atol)};

  auto refuse = [](const Twine &why) {
    WithColor::error(errs(), "hivm-run") << why << '\n';
    return std::nullopt;
  };
  if (options.grid.getNumOccurrences() && !(flags.run.grid = parseGrid(options.grid)))
    return refuse("--grid takes up to three integers, as in 8,1,1, not '" + options.grid + "'");
  if (options.noData && !(options.outputs.empty() && options.expectations.empty()))
    return refuse("--no-data computes no results, so it cannot go with --out or --expect");
  if (!options.outputs.empty() && (!options.sweeps.empty() || options.stage == "all"))
    return refuse("--out saves one run, so it cannot go with --sweep or --stage all");
  if (!(options.rtol >= 0 && options.atol >= 0))
    return refuse("--rtol and --atol cannot be negative");
  if (flags.printsProfile && (!options.sweeps.empty() || options.stage == "all"))
    return refuse("--profile and --trace show one run, so they cannot go with --sweep or "
                  "--stage all");
  if (!flags.trace.empty() && flags.trace == flags.json)
    return refuse("--trace and --json cannot both write to '" + flags.trace + "'");
  if (Error error =
          TimingOverrides::parse(options.timing, options.latencyScale).moveInto(flags.timing))
    return refuse(toString(std::move(error)));
  return flags;
}

} // namespace hivm
