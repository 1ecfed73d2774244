// Asks the inserter for ever larger changes, until the edited text passes a run and the prover.

#include "Repair.h"

#include "hivm/Analysis/Prover.h"
#include "hivm/Findings/Text.h"
#include "hivm/Transforms/Sync.h"
#include "hivm/VendorSyntax/TextEditor.h"

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace hivm {
namespace {

/// How much of the kernel's sync an attempt may touch, from the least.
enum class Reach : uint8_t { SurePairs, AllPairs, Afresh };

constexpr size_t kMaxNamedOps = 4;

struct Repair {
  std::vector<Edit> edits;
  std::string message;
};

bool isRepairable(const rt::Finding &finding) {
  using enum FindingKind;
  // The inserter never orders two blocks.
  if (finding.kind == Race)
    return llvm::all_equal(llvm::map_range(finding.cores, std::mem_fn(&rt::CoreId::block)));
  return llvm::is_contained({Deadlock, DoubleSet, FlagLeak, BadId, IllegalSync}, finding.kind);
}

std::string nameSync(Operation *op) {
  StringRef name = op->getName().getStringRef().rsplit('.').second;
  return TypeSwitch<Operation *, std::string>(op)
      .Case<SetFlagOp, WaitFlagOp>([&](auto flag) {
        return cat(name.str(), "[", flag.getSetPipe(), ", ", flag.getWaitPipe(), "]");
      })
      .Case([&](PipeBarrierOp barrier) { return cat(name.str(), "[", barrier.getPipe(), "]"); })
      .Default(name.str());
}

std::string listInWords(ArrayRef<std::string> items) {
  std::string most = llvm::join(items.drop_back(), ", ");
  return most.empty() ? items.back() : most + " and " + items.back();
}

std::string describe(const SyncChanges &changes) {
  SmallVector<std::string> names, actions;
  for (Operation *op : changes.added)
    if (std::string name = nameSync(op); !llvm::is_contained(names, name))
      names.push_back(name);
  if (!names.empty())
    actions.push_back("add " + (names.size() <= kMaxNamedOps
                                    ? listInWords(names)
                                    : counted(changes.added.size(), "sync op")));
  if (changes.removed)
    actions.push_back("remove " + counted(changes.removed, "sync op"));
  if (!changes.changed.empty())
    actions.push_back("change the flags of " + counted(changes.changed.size(), "product"));
  return llvm::join(actions, ", and ");
}

/// Leaves the kernel called `name` as the only one that the passes see.
void dropOtherKernels(ModuleOp module, StringRef name) {
  convertTritonFunctions(module);
  for (const Kernel &kernel : getKernels(module))
    if (kernel.name != name)
      for (Operation *function : llvm::SmallPtrSet<Operation *, 2>{kernel.aic, kernel.aiv})
        if (function && SymbolTable::symbolKnownUseEmpty(function, module))
          function->erase();
}

class RepairFinder {
public:
  RepairFinder(const RepairTask &task, const rt::Report &before, StringRef kernel)
      : task(task), before(before), kernel(kernel) {}

  std::optional<Repair> attempt(Reach reach);

private:
  /// What holds of the edited kernel, in words, unless that is not enough.
  std::optional<std::string> check(const std::string &text);
  bool isLeftOver(FindingKind kind) const;

  const RepairTask &task;
  const rt::Report &before;
  StringRef kernel;
  std::string lastText;
};

/// Whether the kernel had such a fault before, which no sync was meant to repair.
bool RepairFinder::isLeftOver(FindingKind kind) const {
  return kind != FindingKind::Incomplete &&
         llvm::any_of(before.findings, [&](const rt::Finding &old) {
           return old.kind == kind && !isRepairable(old);
         });
}

std::optional<std::string> RepairFinder::check(const std::string &text) {
  std::optional<Input> input =
      llvm::expectedToOptional(Input::fromBytes(text, task.input.name(), task.limits));
  OwningOpRef<ModuleOp> module = input ? input->read(task.stage, task.context).module : nullptr;
  if (!module)
    return std::nullopt;
  auto program = llvm::expectedToOptional(Program::compile(*module, task.compile));
  if (!program || !(*program)->canRun())
    return std::nullopt;
  std::optional<rt::Report> after = llvm::expectedToOptional(task.launch(**program));
  if (!after || llvm::any_of(after->findings, isRepairable))
    return std::nullopt;
  rt::Report fresh = *after;
  llvm::erase_if(fresh.findings,
                 [&](const rt::Finding &finding) { return isLeftOver(finding.kind); });
  if (fresh.verdict() != rt::Verdict::Clean)
    return std::nullopt;

  dropOtherKernels(*module, kernel);
  if (failed(splitCores(*module)))
    return std::nullopt;
  bool isProved = true;
  for (const Kernel &each : getKernels(*module)) {
    Proof proof = Prover(each, (*program)->target()).prove();
    // A race that the prover finds lies within a block.
    if (proof.verdict == ProofVerdict::Error &&
        (proof.fault == FaultKind::Race || !isLeftOver(FindingKind(*proof.fault))))
      return std::nullopt;
    isProved &= proof.verdict == ProofVerdict::Proved;
  }
  return cat(after->verdict() == rt::Verdict::Clean ? "this launch is then clean"
                                                    : "this launch then has only its other errors",
             isProved ? ", and the sync on chip is proved" : "; other launches are not proved");
}

std::optional<Repair> RepairFinder::attempt(Reach reach) {
  TextEditor editor(task.input, task.stage, task.context);
  ModuleOp module = editor.module();
  if (!module)
    return std::nullopt;
  FailureOr<Target> target = getTarget(module, task.compile.target);
  if (failed(target))
    return std::nullopt;
  dropOtherKernels(module, kernel);
  editor.startRecording();
  if (reach == Reach::Afresh)
    stripSync(module, /*crossCore=*/false);
  if (failed(insertSync(
          module, *target,
          {.onlyRepairs = reach != Reach::Afresh, .ordersUndecided = reach != Reach::SurePairs})))
    return std::nullopt;
  // A new flag and an old one may together do the work of a third.
  if (failed(pruneSync(module, *target, {.keeps = TextEditor::wasRead})))
    return std::nullopt;
  std::optional<SyncChanges> changes = editor.changes();
  if (!changes || changes->edits.empty())
    return std::nullopt;
  std::string text = task.input.edited(changes->edits);
  if (std::exchange(lastText, text) == text)
    return std::nullopt;
  std::optional<std::string> result = check(text);
  if (!result)
    return std::nullopt;
  return Repair{std::move(changes->edits), describe(*changes) + " (checked: " + *result + ")"};
}

} // namespace

CheckedFix addCheckedFix(const RepairTask &task, const Ruling &ruling, rt::Report &report) {
  std::vector<size_t> repaired;
  for (auto [index, ruled] : llvm::enumerate(ruling.findings))
    if (isRepairable(ruled.finding) && ruled.standing == Standing::New)
      repaired.push_back(index);
  if (repaired.empty())
    return {};

  ScopedDiagnosticHandler quiet(&task.context, [](Diagnostic &) { return success(); });
  RepairFinder finder(task, report, ruling.findings.front().subject.kernel);
  std::optional<Repair> repair;
  for (Reach reach : {Reach::SurePairs, Reach::AllPairs, Reach::Afresh})
    if ((repair = finder.attempt(reach)))
      break;

  auto beside = [](const rt::Finding &finding, std::string message) {
    return rt::Remark{std::move(message), finding.primary.location, finding.primary.irLocation};
  };
  rt::Finding &first = report.findings[repaired.front()];
  if (!repair) {
    constexpr std::string_view kNoEdit = "no edit is known to work";
    if (first.fix)
      first.fix->message += cat("; ", kNoEdit);
    else
      first.fix = beside(first, cat(kNoEdit, ", so change the sync by hand"));
    return {};
  }
  first.fix = beside(first, repair->message);
  for (size_t index : llvm::drop_begin(repaired))
    report.findings[index].fix =
        beside(report.findings[index], cat("the edits for the finding at line ",
                                           first.primary.location.line, " repair this too"));
  return {std::move(repair->edits), std::move(repaired)};
}

} // namespace hivm
