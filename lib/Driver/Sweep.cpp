// Spreads a sweep's runs over the host's cores. The result does not depend on their order.

#include "Sweep.h"

#include "hivm/Reports/Reporting.h"

#include "llvm/Support/Parallel.h"

#include <mutex>

using namespace llvm;

namespace hivm {

constexpr uint64_t kMaxRuns = 100'000'000;

static uint64_t sizeOf(const SweepRange &range) {
  return SaturatingAdd<uint64_t>(uint64_t(range.last) - uint64_t(range.first), 1);
}

static Expected<Outcome> runOnce(const Program &program, const Scenario &scenario,
                                 RunOptions options, uint64_t index) {
  options.inspected = scenario.inspected();
  Outcome outcome{.runs = index + 1};
  if (Error error = scenario.makeArguments(options.launch.limits).moveInto(outcome.arguments))
    return error;
  for (const SweepRange &range : reverse(scenario.sweeps)) {
    outcome.arguments[range.position] = int64_t(range.first + index % sizeOf(range));
    index /= sizeOf(range);
  }
  if (Error error = program.run(outcome.arguments, options).moveInto(outcome.report))
    return error;
  scenario.check(outcome.arguments, outcome.report);
  return outcome;
}

namespace {
/// Lower is more worth showing.
enum class Interest : uint8_t { Error, Incomplete, Warning, Clean };
} // namespace

static Interest interestOf(const rt::Report &report, bool warningsAreErrors) {
  rt::Verdict verdict = verdictOf(report, warningsAreErrors);
  if (verdict == rt::Verdict::Clean)
    return report.findings.empty() ? Interest::Clean : Interest::Warning;
  return verdict == rt::Verdict::Error ? Interest::Error : Interest::Incomplete;
}

Expected<Outcome> runScenario(const Program &program, const Scenario &scenario,
                              const RunOptions &options, bool warningsAreErrors,
                              function_ref<void(uint64_t, uint64_t)> progress) {
  uint64_t total = 1;
  for (const SweepRange &range : scenario.sweeps)
    total = SaturatingMultiply(total, sizeOf(range));
  if (total > kMaxRuns)
    return createStringError(formatv("a sweep is limited to {0} runs", kMaxRuns));
  if (scenario.sweeps.empty())
    return runOnce(program, scenario, options, 0);

  RunOptions quiet = options;
  quiet.launch.print = nullptr;
  quiet.launch.keepGoing = nullptr;

  // Of two clean runs, the one that left fewer sync ops unrun says more.
  auto rank = [&](const Outcome &outcome) {
    Interest interest = interestOf(outcome.report, warningsAreErrors);
    return std::tuple(interest,
                      interest == Interest::Clean ? outcome.report.stats.syncOpsNeverRun : 0,
                      outcome.runs);
  };
  std::mutex mutex;
  std::optional<Outcome> best;
  std::string misuse;
  uint64_t next = 0, end = total;
  parallelFor(0, parallel::strategy.compute_thread_count(), [&](size_t) {
    for (std::unique_lock lock(mutex); next < end;) {
      uint64_t index = next++;
      progress(index, total);
      lock.unlock();
      Expected<Outcome> outcome = runOnce(program, scenario, quiet, index);
      lock.lock();
      if (!outcome) {
        misuse = toString(outcome.takeError());
        end = 0;
        return;
      }
      if (interestOf(outcome->report, warningsAreErrors) == Interest::Error)
        end = std::min(end, index);
      if (!best || rank(*outcome) < rank(*best))
        best = std::move(*outcome);
    }
  });
  if (!misuse.empty())
    return createStringError(misuse);
  if (end == total)
    best->runs = total;
  return std::move(*best);
}

} // namespace hivm
