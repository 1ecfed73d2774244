// Completes a model with what only the whole kernel tells.

#include "Model.h"
#include "Footprint.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

#include <set>

namespace hivm::model {
namespace {

void findRivals(Model &model) {
  Facts none;
  Knowledge knowledge(*model.terms, none);
  struct Reach {
    Access *access;
    Lane lane;
    Footprint footprint;
  };
  std::map<std::pair<Space, unsigned>, std::vector<Reach>> memories;
  for (Access &access : model.accesses)
    if (std::optional<Footprint> footprint = possibleFootprint(access, *model.terms, knowledge))
      memories[{access.space, access.owner}].push_back(
          {&access, model.laneOf(model.instructions[access.instruction]), *footprint});

  for (auto &[memory, reaches] : memories) {
    llvm::sort(reaches, [](auto &a, auto &b) { return a.footprint.begin < b.footprint.begin; });
    for (auto a = reaches.begin(); a != reaches.end(); ++a) {
      bool ordersItself = model.target.ordersItself(kPipes[a->lane % kNumPipes]);
      for (auto b = a; b != reaches.end() && b->footprint.begin < a->footprint.end; ++b) {
        if (!conflict(a->access->kind, b->access->kind) ||
            !a->footprint.mayShareBuffer(b->footprint) || (a->lane == b->lane && ordersItself))
          continue;
        a->access->rivals |= 1u << b->lane;
        b->access->rivals |= 1u << a->lane;
      }
    }
  }
}

void dropUnreadAssignments(Model &model) {
  const Terms &terms = *model.terms;
  llvm::BitVector read(terms.numAtoms());
  auto mark = [&](TermId term) {
    if (term != kNoTerm)
      for (AtomId leaf : terms[term].support.leaves)
        read.set(leaf);
  };
  for (const Instruction &instruction : model.instructions) {
    mark(instruction.term);
    mark(instruction.otherTerm);
  }
  for (const Loop &loop : model.loops)
    mark(loop.trips);
  for (const Access &access : model.accesses) {
    if (!access.rivals)
      continue;
    for (TermId term : {access.buffer, access.offset, access.sure})
      mark(term);
    for (auto [count, stride] : access.dimensions) {
      mark(count);
      mark(stride);
    }
  }
  for (size_t before = 0; before != read.count();) {
    before = read.count();
    for (const Instruction &instruction : llvm::reverse(model.instructions))
      for (auto [variable, value] : instruction.assignments)
        if (read[variable])
          mark(value);
  }
  for (Instruction &instruction : model.instructions) {
    llvm::erase_if(instruction.assignments, [&](auto &each) { return !read[each.variable]; });
    if (instruction.kind == Instruction::Assign && instruction.assignments.empty())
      instruction.kind = Instruction::Nothing;
  }
}

/// A wait takes whatever arrives at its counter, so its mode is that of the sets.
void resolveModes(Model &model) {
  const Terms &terms = *model.terms;
  std::vector<const Instruction *> signals;
  for (const Instruction &instruction : model.instructions)
    if (instruction.kind == Instruction::Signal)
      signals.push_back(&instruction);
  bool ownCounters = model.target.chip().hasPairFlags && model.cores.size() == kMaxCores;
  auto usesOwnCounter = [&](CrossCoreMode mode) {
    return ownCounters && mode == CrossCoreMode::IntraBlock;
  };

  for (auto [at, wait] : llvm::enumerate(model.instructions)) {
    if (wait.kind != Instruction::Await)
      continue;
    llvm::SmallVector<CrossCoreMode, 2> modes;
    for (const Instruction *signal : signals) {
      bool sameKind = model.cores[signal->core].kind == model.cores[wait.core].kind;
      bool arrives = sameKind != (signal->mode == CrossCoreMode::IntraBlock);
      bool sameCounters = wait.mode == CrossCoreMode::Unspecified ||
                          usesOwnCounter(wait.mode) == usesOwnCounter(signal->mode);
      if (arrives && sameCounters && !llvm::is_contained(modes, signal->mode) &&
          !terms[signal->term].range.meet(terms[wait.term].range).isEmpty())
        modes.push_back(signal->mode);
    }
    if (modes.size() > 1)
      model.block(at, "this id is set in more than one mode");
    else if (!modes.empty())
      wait.mode = modes.front();
    else if (wait.mode == CrossCoreMode::Unspecified)
      wait.mode = CrossCoreMode::IntraBlock;
  }
}

/// Latches that always go together become one.
void mergeLatches(Model &model) {
  std::set<unsigned> bounds;
  for (const Instruction &each : model.instructions)
    if (each.usesLatches())
      bounds.insert({each.first, each.first + each.count});
  std::vector<unsigned> sorted(bounds.begin(), bounds.end());
  auto rank = [&](unsigned bound) { return llvm::lower_bound(sorted, bound) - sorted.begin(); };
  for (Instruction &each : model.instructions) {
    if (each.usesLatches()) {
      each.count = rank(each.first + each.count) - rank(each.first);
      each.first = rank(each.first);
    }
  }
}

} // namespace

void finish(Model &model) {
  mergeLatches(model);
  findRivals(model);
  dropUnreadAssignments(model);
  resolveModes(model);
}

} // namespace hivm::model
