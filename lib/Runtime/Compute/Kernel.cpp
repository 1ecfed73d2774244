// Runs a site one phase at a time, for a caller that brings its own executor.

#include "Execution.h"
#include "Machine/Hosted.h"
#include "Operands.h"
#include "Threads/ThreadsKernel.h"
#include "VectorFunction/CallKernel.h"

#include <algorithm>
#include <utility>

using namespace hivm;
using namespace hivm::rt;

namespace {

class InstructionOperands final : public SiteOperands {
public:
  explicit InstructionOperands(Instruction &instruction)
      : SiteOperands(*instruction.site, instruction.words), instruction(instruction) {}

  uint64_t read(sem::Register which) override {
    return which.kind == sem::Register::Control ? instruction.control : 0;
  }

private:
  const Buffer *resolve(Handle handle) override { return instruction.resolve(handle); }

  Instruction &instruction;
};

/// It leaves the sync inside an op, and the chip's rules, to the caller.
class DescribedKernel final : public Kernel {
public:
  explicit DescribedKernel(const Site &site) : meaning(meaningOf(site)) {}

  void run(Instruction &instruction) override {
    std::any carried;
    std::any *given =
        std::exchange(instruction.carried, instruction.carried ? instruction.carried : &carried);
    InstructionOperands operands(instruction);
    sem::describe(meaning, *instruction.target, operands, description);
    for (const sem::Action &action : description) {
      if (auto *work = std::get_if<sem::Work>(&action.what); work && isIn(instruction, *work))
        runWork(instruction, *work);
      else if (auto *fault = std::get_if<sem::Fault>(&action.what);
               fault && fault->kind == FindingKind::Incomplete && instruction.phase == 0)
        instruction.report(fault->kind, instruction.site->name() + " " + fault->message);
    }
    instruction.carried = given;
  }

private:
  /// Whether the work is that of the instruction's phase, as the site has numbered them.
  bool isIn(const Instruction &instruction, const sem::Work &work) const {
    const std::vector<Phase> &phases = instruction.site->phases;
    if (meaning.isDeclared || phases.size() <= 1)
      return work.phase == instruction.phase;
    return std::ranges::any_of(work.touches, [&](const sem::Touch &touch) {
      return std::ranges::count(phases[instruction.phase].accesses, touch.region.operand,
                                &Phase::Access::operand);
    });
  }

  void runWork(Instruction &instruction, sem::Work work) const {
    std::erase_if(work.touches, [](const sem::Touch &touch) {
      return touch.region.operand == sem::Region::kNoOperand;
    });
    execute(instruction, meaning.computation, work);
  }

  sem::Meaning meaning;
  sem::Description description;
};

} // namespace

bool Instruction::touchDescribed(const View &view, const sem::Touch &described, Marks written) {
  if (touch(view, described.kind, written))
    return true;
  // The arithmetic still runs on the parts that are in bounds, so the executor has to see them.
  if (overhangsArgument(view) && Array{view}.count() <= Execution::kMaxElements)
    forEachPartInBounds(
        view, [&](const View &part) { (void)touch(part, described.kind, written); },
        [&] { return takeSteps(1); });
  return false;
}

std::unique_ptr<Kernel> rt::makeKernel(const Site &site, std::span<const Site> sites) {
  if (site.op == kThreadsOp)
    return makeThreadsKernel();
  if (site.op == kRegisterFunctionOp)
    return makeHostedKernel();
  if (site.body)
    return vf::makeCallKernel(site, sites);
  return std::make_unique<DescribedKernel>(site);
}
