// `hivm-run`: reads a kernel, runs it, and reports.

#include "hivm/Driver/RunMain.h"

#include "Repair.h"
#include "RunFlags.h"
#include "SourceComparison.h"
#include "Sweep.h"
#include "hivm/Reports/Reporting.h"

#include "llvm/Support/WithColor.h"

#include <chrono>

using namespace llvm;

namespace hivm {

namespace {

using ExitStatus = int;

/// A line on a terminal that says how far a long run has come.
class Progress {
public:
  ~Progress() {
    if (isShown)
      errs() << "\r\033[K";
  }

  void show(const formatv_object_base &text) {
    auto now = std::chrono::steady_clock::now();
    if (now < due || !errs().is_displayed())
      return;
    errs() << "\r\033[K" << text;
    isShown = true;
    due = now + std::chrono::milliseconds(200);
  }

private:
  std::chrono::steady_clock::time_point due =
      std::chrono::steady_clock::now() + std::chrono::seconds(1);
  bool isShown = false;
};

/// One stage of the input, judged.
struct Judgement {
  std::unique_ptr<Program> program;
  std::optional<Scenario> scenario;
  Outcome outcome;
  std::optional<Profile> profile;
  /// As `Input::read` takes it.
  StringRef stage;
};

class Command {
public:
  Command(RunFlags flags, Input input, std::optional<Input> source);
  Expected<ExitStatus> run();

private:
  /// Nothing if the stage is unreadable, which has been reported.
  Expected<std::optional<Judgement>> judge(ReadResult read);
  Expected<ExitStatus> runStage(StringRef name);
  Expected<ExitStatus> runAllStages();
  Expected<ExitStatus> runAndCompare();
  Expected<SourceComparison> compare(const Judgement &judgement);
  Expected<ExitStatus> conclude(Judgement &judgement, SourceComparison comparison);
  /// Runs the launch of `judgement` on an edited kernel.
  Expected<rt::Report> repeat(const Judgement &judgement, const Program &program);
  CheckedFix findFix(Judgement &judgement);
  Error addFixedFile(OutputFiles &files, const Ruling &ruling, ArrayRef<Edit> edits);
  Expected<ExitStatus> conclude(Judgement &judgement, json::Object extra = {});

  /// Standard output, unless a file goes there.
  raw_ostream &console() {
    return flags.check.usesStandardOutput() || OutputFiles::isStandardOutput(flags.fixed) ? errs()
                                                                                          : outs();
  }

  RunFlags flags;
  Input input;
  /// The `.ttadapter` file that `input` was compiled from.
  std::optional<Input> source;
  SourceMgr sources;
  std::optional<Ledger> ledger;
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::SourceMgrDiagnosticHandler diagnostics{sources, &context};
  /// The exit status if a stage is unreadable.
  ExitStatus unreadable = kCannotJudge;
};

} // namespace

Command::Command(RunFlags flags, Input input, std::optional<Input> source)
    : flags(std::move(flags)), input(std::move(input)), source(std::move(source)) {
  mlir::DialectRegistry registry;
  registerInputDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
  this->input.addTo(sources);
}

Expected<std::optional<Judgement>> Command::judge(ReadResult read) {
  if (!read.module) {
    unreadable = read.failedVerification ? exitStatusOf(rt::Verdict::Error) : kCannotJudge;
    return std::nullopt;
  }
  Judgement judgement;
  judgement.stage = flags.stage == "all" ? StringRef() : flags.stage;
  if (Error error = Program::compile(*read.module, flags.compile).moveInto(judgement.program))
    return error;
  const Program &program = *judgement.program;
  if (!program.canRun()) {
    judgement.outcome.report = cantFail(program.run({}));
    return judgement;
  }
  if (Error error = Scenario::parse(program, flags.scenario).moveInto(judgement.scenario))
    return error;

  Progress progress;
  RunOptions options = flags.run;
  options.launch.timing = flags.check.timing.on(program.target().arch);
  if (flags.check.printsProfile) {
    judgement.profile = {program.sites(), *options.launch.timing};
    options.launch.timeline = &judgement.profile->timeline;
  }
  if (flags.compares)
    append_range(options.inspected.emplace(), seq(program.parameters().size()));
  options.launch.print = [&](std::string_view text) { console() << text; };
  options.launch.keepGoing = [&](uint64_t steps) {
    progress.show(formatv("{0:N} steps", steps));
    return true;
  };
  auto showRuns = [&](uint64_t done, uint64_t all) {
    progress.show(formatv("{0:N} of {1:N} runs", done, all));
  };
  if (Error error = runScenario(program, *judgement.scenario, options, *ledger,
                                flags.check.report.keepsGoing, showRuns)
                        .moveInto(judgement.outcome))
    return error;
  return judgement;
}

Expected<ExitStatus> Command::run() {
  if (Error error = Ledger::open(flags.check.report, sources).moveInto(ledger))
    return error;
  if (flags.compares || (source && flags.stage == "all" && flags.canCompare()))
    return runAndCompare();
  return flags.stage == "all" ? runAllStages() : runStage(flags.stage);
}

Expected<ExitStatus> Command::runStage(StringRef name) {
  auto judgement = judge(input.read(name, context));
  if (!judgement)
    return judgement.takeError();
  return *judgement ? conclude(**judgement) : unreadable;
}

/// Whether nothing is wrong with the run, unless it is its numbers.
static bool ranToPlan(const rt::Report &report) {
  return all_of(report.findings, [](const rt::Finding &finding) {
    return finding.kind == FindingKind::Mismatch || classOf(finding.kind) == FindingClass::Warning;
  });
}

Expected<SourceComparison> Command::compare(const Judgement &judgement) {
  return compareWithSource(source ? *source : input, flags, *judgement.program, *judgement.scenario,
                           judgement.outcome.arguments);
}

Expected<ExitStatus> Command::conclude(Judgement &judgement, SourceComparison comparison) {
  append_range(judgement.outcome.report.findings, comparison.findings);
  console() << comparison.text;
  return conclude(judgement, std::move(comparison.fields));
}

Expected<ExitStatus> Command::runAndCompare() {
  flags.compares = true;
  auto judgement = judge(input.read(flags.stage == "all" ? "" : flags.stage, context));
  if (!judgement)
    return judgement.takeError();
  if (!*judgement)
    return unreadable;
  if (!ranToPlan((*judgement)->outcome.report)) {
    console() << "nothing was compared, because the run is not clean\n";
    return flags.stage == "all" && !source ? runAllStages() : conclude(**judgement);
  }
  Expected<SourceComparison> comparison = compare(**judgement);
  if (!comparison)
    return comparison.takeError();
  return conclude(**judgement, std::move(*comparison));
}

static std::string describe(const Stage &stage) {
  return (stage.before ? "before " : "after ") + stage.pass;
}

Expected<ExitStatus> Command::runAllStages() {
  SmallVector<const Stage *> stages;
  for (const Stage &stage : input.stages()) {
    if (!stage.runnable || !stage.synchronized)
      continue;
    if (!stages.empty() && stages.back()->attempt != stage.attempt)
      stages.clear();
    stages.push_back(&stage);
  }
  // The default stage says what the log lacks, or is all of a file that is not a log.
  if (stages.empty() || stages.front()->pass.empty())
    return runStage("");
  if (unsigned last = input.stages().back().attempt; stages.front()->attempt != last)
    console() << formatv("checking attempt {0} of {1}: the last has no complete stage with sync\n",
                         stages.front()->attempt, last);

  json::Array verdicts;
  std::optional<Judgement> shown;
  rt::Verdict worst = rt::Verdict::Clean;
  json::Object extra;
  for (auto [index, stage] : enumerate(stages)) {
    auto judgement = judge(input.read(*stage, context));
    if (!judgement)
      return createStringError("stage " + stage->name + ": " + toString(judgement.takeError()));
    if (!*judgement) {
      console() << formatv("{0,-10} {1} (line {2})\n", "unreadable", stage->name, stage->line);
      if (worst == rt::Verdict::Error)
        break;
      return unreadable;
    }
    const rt::Report &report = (*judgement)->outcome.report;
    // Sync does not make numbers wrong, so the pass at fault is likely an earlier one.
    if (!index && report.verdict() == rt::Verdict::Error && ranToPlan(report) &&
        flags.canCompare()) {
      std::optional<SourceComparison> comparison = expectedToOptional(compare(**judgement));
      if (comparison && comparison->fields.get("stages"))
        return conclude(**judgement, std::move(*comparison));
    }
    Ruling ruling = ledger->preview((*judgement)->program->subject(), report);
    rt::Verdict outcome = ruling.outcome();
    verdicts.push_back(json::Object{{"name", json::fixUTF8(stage->name)},
                                    {"line", stage->line},
                                    {"verdict", StringRef(rt::name(ruling.verdict()))}});
    console() << formatv("{0,-10} {1} (line {2})\n", ruling.headline(), stage->name, stage->line);
    if (worst == rt::Verdict::Error)
      continue;
    // A stage that could not be judged outranks the clean ones.
    if (worst == rt::Verdict::Clean || outcome == rt::Verdict::Error) {
      shown = std::move(*judgement);
      shown->stage = stage->name;
      worst = outcome;
    }
    if (outcome != rt::Verdict::Error)
      continue;
    // A log need not show every pass, so the fault can lie anywhere since the stage before.
    console() << "the kernel is first wrong " << describe(*stage)
              << (index ? "; no error was found " + describe(*stages[index - 1])
                        : "; the log has no earlier stage with sync that can be run")
              << '\n';
    extra["first_wrong_stage"] = json::fixUTF8(stage->name);
    if (!flags.check.report.keepsGoing)
      break;
  }
  extra["stages"] = std::move(verdicts);
  return conclude(*shown, std::move(extra));
}

/// Says which values of a sweep the outcome is for, in words and for the JSON.
static std::pair<std::string, json::Object> describeSweep(const Judgement &judgement,
                                                          const Ruling &ruling) {
  const Outcome &outcome = judgement.outcome;
  json::Object sweep{{"runs", outcome.runs}}, values;
  if (!ruling.count(Standing::New))
    return {formatv("all {0} runs of the sweep {1}", outcome.runs,
                    ruling.findings.empty() ? "are clean" : "pass"),
            std::move(sweep)};

  rt::Verdict verdict = ruling.outcome();
  std::string text = verdict == rt::Verdict::Error        ? "the sweep first fails with "
                     : verdict == rt::Verdict::Incomplete ? "the sweep is first incomplete with "
                                                          : "the sweep first warns with ";
  for (const SweepRange &range : judgement.scenario->sweeps)
    values[std::to_string(range.position)] = std::get<int64_t>(outcome.arguments[range.position]);
  sweep["arguments"] = std::move(values);
  return {text + describeValues(*judgement.scenario, outcome.arguments), std::move(sweep)};
}

Expected<rt::Report> Command::repeat(const Judgement &judgement, const Program &program) {
  Expected<Scenario> scenario = Scenario::parse(program, flags.scenario);
  if (!scenario)
    return scenario.takeError();
  // A kernel that could not run has no values to repeat, so its whole sweep is run.
  if (judgement.scenario)
    for (SweepRange &range : scenario->sweeps)
      range.first = range.last = std::get<int64_t>(judgement.outcome.arguments[range.position]);
  Expected<Outcome> outcome = runScenario(program, *scenario, flags.run, *ledger,
                                          /*keepsGoing=*/false, [](uint64_t, uint64_t) {});
  if (!outcome)
    return outcome.takeError();
  return std::move(outcome->report);
}

CheckedFix Command::findFix(Judgement &judgement) {
  if (!flags.findsFix)
    return {};
  rt::Report &report = judgement.outcome.report;
  auto launch = [&](const Program &program) { return repeat(judgement, program); };
  return addCheckedFix({input, judgement.stage, flags.inputLimits, context, flags.compile, launch},
                       ledger->preview(judgement.program->subject(), report), report);
}

Error Command::addFixedFile(OutputFiles &files, const Ruling &ruling, ArrayRef<Edit> edits) {
  if (edits.empty() && (ruling.outcome() != rt::Verdict::Clean || input.text().empty())) {
    console() << "no edit is known to work, so " << flags.fixed << " was not written\n";
    return Error::success();
  }
  return files.add(flags.fixed, [&](raw_ostream &os) { os << input.edited(edits); });
}

Expected<ExitStatus> Command::conclude(Judgement &judgement, json::Object extra) {
  CheckedFix fix = findFix(judgement);
  Ruling ruling = ledger->add(judgement.program->subject(), judgement.outcome.report, fix);
  console().flush();
  printFindings(ruling, sources, errs());
  if (judgement.scenario && !judgement.scenario->sweeps.empty()) {
    auto [text, sweep] = describeSweep(judgement, ruling);
    console() << text << '\n';
    extra["launches"] = judgement.outcome.runs;
    extra["sweep"] = std::move(sweep);
  }
  const std::optional<Profile> &profile = judgement.profile;
  if (profile)
    profile->print(ruling.stats, sources, console());
  for (const std::string &remark : ledger->remarks())
    console() << remark << '\n';
  console() << summarize(ruling) << '\n';

  OutputFiles files;
  if (!flags.fixed.empty())
    if (Error error = addFixedFile(files, ruling, fix.edits))
      return error;
  if (ruling.verdict() == rt::Verdict::Clean) {
    for (auto &[path, array] : judgement.scenario->outputsOf(judgement.outcome.arguments))
      if (Error error = files.add(path, [&](raw_ostream &os) { array.write(os); }))
        return error;
  } else if (!flags.scenario.outputs.empty()) {
    console() << "nothing was saved, because the run is not clean\n";
  }
  if (profile && !flags.check.trace.empty())
    if (Error error = files.add(flags.check.trace,
                                [&](raw_ostream &os) { profile->writeTrace(sources, os); }))
      return error;
  auto amend = [&](json::Object &object) {
    if (profile)
      profile->addTo(*object.getObject("stats"));
    for (auto &[key, value] : extra)
      object[key] = std::move(value);
  };
  if (Error error = ledger->addFilesTo(files, amend))
    return error;
  if (Error error = files.commit())
    return error;
  return exitStatusOf(ruling.outcome());
}

static Expected<ExitStatus> runInput(RunFlags flags) {
  Expected<Input> input = Input::open(flags.input, flags.inputLimits);
  if (!input)
    return input.takeError();
  if (!input->isCompilerInput()) {
    if (flags.compares && input->stages().size() < 2)
      return createStringError("--compare needs the kernel's source: a .ttadapter file, or a log "
                               "with every stage");
    return Command(std::move(flags), std::move(*input), std::nullopt).run();
  }
  Expected<std::string> text = compileWithVendor(input->text(), flags.vendor);
  if (!text)
    return text.takeError();
  Expected<Input> compiled =
      Input::fromBytes(std::move(*text), (input->name() + " (compiled)").str(), flags.inputLimits);
  if (!compiled)
    return compiled.takeError();
  return Command(std::move(flags), std::move(*compiled), std::move(*input)).run();
}

static int runCommand(int argc, char **argv) {
  std::optional<RunFlags> flags = RunFlags::parse(argc, argv);
  if (!flags)
    return kCannotJudge;
  Expected<ExitStatus> status = runInput(std::move(*flags));
  outs().flush();
  if (status)
    return *status;
  WithColor::error(errs(), "hivm-run") << toString(status.takeError()) << '\n';
  return kCannotJudge;
}

int runMain(int argc, char **argv) {
  return runCheckingOutput("hivm-run", [&] { return runCommand(argc, argv); });
}

} // namespace hivm
