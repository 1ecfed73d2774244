// Searches small launches for one that fails.

#include "Replay.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>
#include <random>
#include <set>

namespace hivm::model {
namespace {

constexpr int64_t kLargestValue = 1 << 16;
constexpr unsigned kRandomLaunches = 256;
constexpr int64_t kMaxBlocks = 4;
constexpr size_t kMaxOffsets = 4;

/// The inputs that paths and addresses depend on, and values worth trying for them.
struct SearchSpace {
  explicit SearchSpace(const Model &model, llvm::ArrayRef<mlir::OpOperand *> open = {})
      : terms(*model.terms), seen(terms.numAtoms()) {
    values.insert_range(std::array<int64_t, 6>{1, 0, 2, 3, 4, 5});
    for (const ModelLoop &loop : model.loops)
      visit(loop.trips, /*steers=*/true);
    for (const Statement &statement : model.statements) {
      visit(statement.term, /*steers=*/statement.kind != Statement::Require);
      for (const Binding &assignment : statement.assignments)
        visit(assignment.value, /*steers=*/true);
      usesBlocks |= statement.mode == CrossCoreMode::AllCores;
    }
    llvm::SmallSetVector<int64_t, 8> openOffsets, openFactors;
    for (const SymbolicAccess &access : model.accesses) {
      bool isOpen = llvm::is_contained(open, access.operand);
      bool steers = access.space != Space::GM || isOpen;
      visit(access.offset, steers);
      for (auto [count, stride] : access.dimensions) {
        visit(count, steers);
        visit(stride, steers);
      }
      if (!isOpen)
        continue;
      openOffsets.insert(terms[access.offset].constant);
      for (const Addend &addend : terms[access.offset].addends)
        openFactors.insert(addend.factor);
    }
    addMeeting(openOffsets.getArrayRef(), openFactors.getArrayRef());
    // Past the last event id, past what a counter holds, and past a buffer or two.
    values.insert_range(std::array<int64_t, 7>{6, 7, 9, 17, 33, 65, -1});
    values.insert_range(overflowing);
  }

  void visit(TermId term, bool steers) {
    if (term == kNoTerm)
      return;
    for (const Addend &addend : terms[term].addends) {
      if (std::exchange(seen[addend.atom], std::max(seen[addend.atom], 1 + steers)) > int(steers))
        continue;
      const Atom &atom = terms.atom(addend.atom);
      if (atom.kind == Atom::Input && atom.payload < 0) {
        usesBlocks |= steers;
      } else if (atom.kind == Atom::Input || (atom.kind == Atom::Load && steers)) {
        ranges[atom.payload] = atom.kind == Atom::Input ? atom.range : Range::atLeast(0);
        if (steers)
          steering.insert(atom.payload);
        if (steers && !first && atom.kind == Atom::Input)
          first = atom.payload;
      } else if (steers && atom.kind == Atom::FloorDiv) {
        if (int64_t tile = terms.asConstant(atom.operands[1]).value_or(0); tile < kLargestValue)
          values.insert_range(std::array{tile, tile + 1, 2 * tile + 1, 3 * tile, 4 * tile + 1});
      } else if (steers && (atom.kind == Atom::NonNegative || atom.kind == Atom::IsZero)) {
        if (int64_t bound = std::abs(terms[atom.operands[0]].constant); bound < kLargestValue)
          values.insert_range(std::array{bound, bound + 1, bound + 2});
      }
      if (steers && atom.kind == Atom::Wrap)
        addOverflowing(terms[atom.operands[0]], int64_t(1) << (atom.payload - 1));
      for (TermId operand : atom.operands)
        visit(operand, steers);
    }
  }

  /// Values that carry an access from one of `offsets` to another.
  void addMeeting(llvm::ArrayRef<int64_t> offsets, llvm::ArrayRef<int64_t> factors) {
    for (int64_t from : offsets.take_front(kMaxOffsets))
      for (int64_t to : offsets.take_front(kMaxOffsets))
        for (int64_t factor : factors.take_front(kMaxOffsets))
          if (int64_t value = (to - from) / factor; value > 0 && value < kLargestValue)
            values.insert(value);
  }

  /// Values that take a sum past `limit`, and then on to 0.
  void addOverflowing(const Sum &sum, int64_t limit) {
    overflowing.insert_range(std::array{limit - 1, -limit, int64_t(std::sqrt(limit)) + 1,
                                        int64_t(std::sqrt(2 * limit))});
    for (const Addend &addend : sum.addends)
      for (int64_t bound : {limit, 2 * limit})
        overflowing.insert(llvm::divideCeilSigned(bound - sum.constant, addend.factor));
  }

  const Terms &terms;
  std::vector<int> seen;
  std::map<unsigned, Range> ranges;
  std::set<unsigned> steering;
  llvm::SmallSetVector<int64_t, 32> values, overflowing;
  std::optional<unsigned> first;
  bool usesBlocks = false;
};

class WitnessSearch {
public:
  WitnessSearch(const Model &model, int64_t budget, llvm::ArrayRef<mlir::OpOperand *> open)
      : model(model), inputs(model, open), budget(budget), budgetOfOne(budget / 4) {}

  std::optional<FailingLaunch> run() {
    auto uniform = [&](int64_t value) {
      TrialLaunch launch;
      for (auto [position, range] : inputs.ranges)
        launch.arguments[position] =
            inputs.steering.contains(position) && range.contains(value) ? value : 1;
      return launch;
    };
    // First all arguments at one value, since sizes tend to go together; then each alone.
    for (bool huge : {false, true}) {
      auto values = llvm::make_filter_range(inputs.values, [&](int64_t value) {
        return (value > kLargestValue || value < -kLargestValue) == huge;
      });
      for (int64_t value : values)
        attempt(uniform(value));
      for (int64_t value : values) {
        for (unsigned position : inputs.steering) {
          TrialLaunch launch = uniform(1);
          launch.arguments[position] = value;
          attempt(launch);
        }
      }
    }
    std::minstd_rand random;
    for (unsigned round = 0; round < kRandomLaunches; ++round) {
      TrialLaunch launch = uniform(1);
      size_t choices = round % 2 ? inputs.values.size() : 6;
      for (unsigned position : inputs.steering)
        if (int64_t value = inputs.values[random() % choices];
            inputs.ranges[position].contains(value))
          launch.arguments[position] = value;
      attempt(launch);
    }
    if (failure)
      simplify();
    return failure;
  }

private:
  std::optional<FailingLaunch> tryOnce(const TrialLaunch &launch) {
    if (budget <= 0 || !tried.insert({launch.blocks, launch.arguments}).second)
      return std::nullopt;
    for (auto [position, value] : launch.arguments)
      if (!inputs.ranges[position].contains(value))
        return std::nullopt;
    int64_t left = budgetOfOne;
    std::optional<FailingLaunch> found = replay(model, launch, left);
    budget -= budgetOfOne - left + model.statements.size();
    return found;
  }

  void attempt(TrialLaunch launch) {
    for (; !failure && launch.blocks <= (inputs.usesBlocks ? kMaxBlocks : 1); ++launch.blocks)
      failure = tryOnce(launch);
  }

  /// Leaves large only the arguments that the fault needs.
  void simplify() {
    for (unsigned position : inputs.steering) {
      TrialLaunch launch = failure->launch;
      if (int64_t old = std::exchange(launch.arguments[position], 1); old > 1 || old < 0)
        if (std::optional<FailingLaunch> simpler = tryOnce(launch))
          failure = simpler;
    }
  }

  const Model &model;
  SearchSpace inputs;
  int64_t budget;
  int64_t budgetOfOne;
  std::set<std::pair<int64_t, std::map<unsigned, int64_t>>> tried;
  std::optional<FailingLaunch> failure;
};

} // namespace

std::optional<FailingLaunch> findFailure(const Model &model, int64_t budget,
                                         llvm::ArrayRef<mlir::OpOperand *> open) {
  return WitnessSearch(model, budget, open).run();
}

std::optional<unsigned> findSteeringArgument(const Model &model) {
  return SearchSpace(model).first;
}

} // namespace hivm::model
