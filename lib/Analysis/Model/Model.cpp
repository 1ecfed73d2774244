// Completes a model with what only the whole kernel tells.

#include "Model.h"
#include "Footprint.h"
#include "hivm/Semantics/SyncRules.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

#include <set>

namespace hivm::model {
namespace {

void findConflictingPipes(Model &model) {
  Facts none;
  FactSolver solver(*model.terms, none);
  struct PlacedAccess {
    SymbolicAccess *access;
    PipeId pipeId;
    SymbolicFootprint footprint;
  };
  std::map<std::pair<Space, unsigned>, std::vector<PlacedAccess>> memories;
  for (SymbolicAccess &access : model.accesses)
    if (std::optional<SymbolicFootprint> footprint =
            possibleFootprint(access, *model.terms, solver))
      memories[{access.space, access.owner}].push_back(
          {&access, model.pipeIdOf(model.statements[access.statement]), *footprint});

  for (auto &[memory, placed] : memories) {
    auto traits = [](const PlacedAccess &each) {
      return std::tie(each.footprint.begin, each.footprint.end, each.footprint.buffer, each.pipeId,
                      each.access->kind, each.access->atomic);
    };
    llvm::sort(placed, [&](auto &a, auto &b) { return traits(a) < traits(b); });
    // An unrolled loop has many accesses that are alike, and the first answers for them all.
    std::vector<PlacedAccess *> firsts;
    for (PlacedAccess &each : placed)
      if (firsts.empty() || traits(*firsts.back()) != traits(each))
        firsts.push_back(&each);

    for (auto [index, a] : llvm::enumerate(firsts)) {
      bool ordersItself = model.target.ordersItself(kPipes[a->pipeId % kNumPipes]);
      for (PlacedAccess *b : llvm::drop_begin(firsts, index)) {
        if (b->footprint.begin >= a->footprint.end)
          break;
        if (!conflict(*a->access, *b->access) || !a->footprint.mayShareBuffer(b->footprint) ||
            (a->pipeId == b->pipeId && ordersItself))
          continue;
        a->access->conflictingPipes |= 1u << b->pipeId;
        b->access->conflictingPipes |= 1u << a->pipeId;
      }
    }
    for (auto [previous, each] : llvm::zip(placed, llvm::drop_begin(placed)))
      if (traits(previous) == traits(each))
        each.access->conflictingPipes = previous.access->conflictingPipes;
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
  for (const Statement &statement : model.statements) {
    mark(statement.term);
    mark(statement.otherTerm);
    mark(statement.condition);
  }
  for (const ModelLoop &loop : model.loops)
    mark(loop.trips);
  for (const SymbolicAccess &access : model.accesses) {
    if (!access.conflictingPipes)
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
    for (const Statement &statement : llvm::reverse(model.statements))
      for (auto [variable, value] : statement.assignments)
        if (read[variable])
          mark(value);
  }
  model.dependsOnContents = llvm::any_of(
      read.set_bits(), [&](AtomId leaf) { return terms.atom(leaf).kind == Atom::Load; });
  for (Statement &statement : model.statements) {
    llvm::erase_if(statement.assignments, [&](auto &each) { return !read[each.variable]; });
    if (statement.kind == Statement::Assign && statement.assignments.empty())
      statement.kind = Statement::Nothing;
  }
}

/// A wait takes whatever arrives at its counter, so its mode is that of the sets.
void resolveModes(Model &model) {
  const Terms &terms = *model.terms;
  std::vector<const Statement *> signals;
  for (const Statement &statement : model.statements)
    if (statement.kind == Statement::CrossSet)
      signals.push_back(&statement);
  sem::BlockShape block{model.cores.front().kind == CoreKind::Cube};
  block.vectorCores = model.cores.size() - block.hasCube;
  bool ownCounters = sem::SyncRules{model.target, CoreKind::Vector, block}.usesPairs();
  auto usesOwnCounter = [&](CrossCoreMode mode) {
    return ownCounters && mode == CrossCoreMode::IntraBlock;
  };

  for (auto [at, wait] : llvm::enumerate(model.statements)) {
    if (wait.kind != Statement::CrossWait)
      continue;
    llvm::SmallVector<CrossCoreMode, 2> modes;
    for (const Statement *signal : signals) {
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
  for (const Statement &each : model.statements)
    if (each.usesLatches())
      bounds.insert({each.first, each.first + each.count});
  std::vector<unsigned> sorted(bounds.begin(), bounds.end());
  auto rank = [&](unsigned bound) { return llvm::lower_bound(sorted, bound) - sorted.begin(); };
  for (Statement &each : model.statements) {
    if (each.usesLatches()) {
      each.count = rank(each.first + each.count) - rank(each.first);
      each.first = rank(each.first);
    }
  }
}

/// A routine's own flag matters only if the kernel sets it too, which hardly any does.
void dropUnsharedLibraryFlags(Model &model) {
  std::map<std::tuple<unsigned, Pipe, Pipe>, Range> ids;
  for (const Statement &each : model.statements) {
    if (each.kind != Statement::Set)
      continue;
    Range &range =
        ids.try_emplace({each.core, each.pipe, each.otherPipe}, Range::none()).first->second;
    range = range.join((*model.terms)[each.term].range);
  }
  for (Statement &each : model.statements) {
    if (each.kind != Statement::LibraryFlag)
      continue;
    auto set = ids.find({each.core, each.pipe, each.otherPipe});
    if (set == ids.end() || set->second.meet((*model.terms)[each.term].range).isEmpty())
      each = {.op = each.op, .core = each.core, .loop = each.loop};
  }
}

} // namespace

void finish(Model &model) {
  dropUnsharedLibraryFlags(model);
  mergeLatches(model);
  findConflictingPipes(model);
  dropUnreadAssignments(model);
  resolveModes(model);
}

} // namespace hivm::model
