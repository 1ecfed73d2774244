// Depth-first search over which steps have started and which have finished.

#include "Explorer.h"

#include <algorithm>
#include <bit>
#include <unordered_set>

namespace hivm::rt::test {
namespace {

using Kind = Step::Kind;
using enum CrossCoreMode;
/// One bit for each step.
using Steps = uint32_t;

int count(Steps steps) { return std::popcount(steps); }

class Explorer {
public:
  explicit Explorer(const SmallProgram &program) : program(program), steps(program.steps) {
    for (size_t index = 0; index < steps.size(); ++index)
      rules.push_back(rulesOf(index));
  }

  Outcome run() {
    visit(0, 0);
    if (!outcome.deadlock)
      countLeftovers();
    return outcome;
  }

private:
  /// A flag or a counter. Each feed adds as much as the least that any of its senders has set.
  struct Tokens {
    std::vector<std::vector<Steps>> feeds;
    Steps waits = 0;

    int available(Steps done) const {
      int total = -count(waits & done);
      for (const std::vector<Steps> &senders : feeds)
        total += count(
            done & std::ranges::min(senders, {}, [&](Steps sets) { return count(sets & done); }));
      return total;
    }
  };

  struct Rules {
    /// Must be done before it starts.
    Steps after = 0;
    Steps conflicts = 0;
    Tokens tokens;
  };

  template <typename Predicate>
  Steps where(Predicate matches) const {
    Steps found = 0;
    for (size_t index = 0; index < steps.size(); ++index)
      found |= Steps(matches(steps[index])) << index;
    return found;
  }

  Pipe pipeOf(const Step &step) const {
    return step.kind == Kind::CrossWait && program.arch == Arch::Dav2201 ? Pipe::S : step.pipe;
  }

  static uint64_t bytesOf(const Step &step) {
    uint64_t bytes = 0;
    for (int row = 0; row < step.rows; ++row)
      bytes |= ((uint64_t(1) << step.width) - 1) << (step.start + row * step.stride);
    return bytes;
  }

  bool conflict(const Step &a, const Step &b) const {
    if (&a == &b || b.kind != Kind::Access || a.space != b.space || !(bytesOf(a) & bytesOf(b)) ||
        (a.access == b.access && a.access != AccessKind::Write))
      return false;
    if (a.core == b.core)
      return a.pipe != b.pipe || !(a.pipe == Pipe::S || a.pipe == Pipe::M ||
                                   (a.pipe == Pipe::V && program.arch == Arch::Dav3510));
    // Only GM and a block's L1 are reached by two cores here.
    return a.space == Space::GM ||
           (a.space == Space::L1 && program.cores[a.core].block == program.cores[b.core].block);
  }

  Tokens flagOf(size_t core, Pipe source, Pipe destination, int id) const {
    auto side = [&](Kind kind, Pipe pipe, Pipe partner) {
      return where([&](const Step &step) {
        return step.kind == kind && step.core == core && step.pipe == pipe &&
               step.partner == partner && step.id == id;
      });
    };
    return {{{side(Kind::Set, source, destination)}}, side(Kind::Wait, destination, source)};
  }

  /// The counter on which `core` receives a mode.
  Tokens counterOf(size_t core, CrossCoreMode mode, int id) const {
    bool hasOwnCounters =
        program.arch == Arch::Dav3510 && std::ranges::any_of(program.cores, &CoreId::subBlock);
    auto sharesCounter = [&](CrossCoreMode other) {
      return !hasOwnCounters || (other == IntraBlock) == (mode == IntraBlock);
    };
    CoreId receiver = program.cores[core];
    Tokens tokens;
    for (CrossCoreMode fed : {AllCores, SubBlocks, IntraBlock}) {
      std::vector<Steps> senders;
      for (size_t other = 0; other < program.cores.size(); ++other) {
        CoreId sender = program.cores[other];
        if ((sender.kind == receiver.kind) == (fed != IntraBlock) &&
            (fed == AllCores || sender.block == receiver.block))
          senders.push_back(where([&](const Step &step) {
            return step.kind == Kind::CrossSet && step.core == other && step.mode == fed &&
                   step.id == id;
          }));
      }
      if (sharesCounter(fed) && !senders.empty())
        tokens.feeds.push_back(senders);
    }
    tokens.waits = where([&](const Step &step) {
      return step.kind == Kind::CrossWait && step.core == core && step.id == id &&
             sharesCounter(step.mode);
    });
    return tokens;
  }

  Rules rulesOf(size_t index) const {
    const Step &step = steps[index];
    Rules result;
    result.after = where([&](const Step &earlier) {
      if (&earlier >= &step || earlier.core != step.core)
        return false;
      bool blocks = earlier.kind == Kind::Wait || earlier.kind == Kind::CrossWait ||
                    earlier.kind == Kind::Barrier;
      bool drains =
          step.kind == Kind::Set || step.kind == Kind::CrossSet || step.kind == Kind::Barrier;
      if (step.pipe == Pipe::All || earlier.pipe == Pipe::All)
        return true;
      if (blocks && pipeOf(earlier) == Pipe::S)
        return true;
      return pipeOf(earlier) == pipeOf(step) &&
             (blocks || (drains && earlier.kind == Kind::Access));
    });
    if (step.kind == Kind::Access)
      result.conflicts = where([&](const Step &other) { return conflict(step, other); });
    else if (step.kind == Kind::Wait)
      result.tokens = flagOf(step.core, step.partner, step.pipe, step.id);
    else if (step.kind == Kind::CrossWait)
      result.tokens = counterOf(step.core, step.mode, step.id);
    return result;
  }

  void visit(Steps inFlight, Steps done) {
    if (!seen.insert(uint64_t(inFlight) << 32 | done).second)
      return;
    bool moved = false;
    for (size_t index = 0; index < steps.size(); ++index) {
      Steps bit = Steps(1) << index;
      const Rules &rule = rules[index];
      if ((done & bit) || (rule.after & ~done) ||
          (rule.tokens.waits && rule.tokens.available(done) == 0))
        continue;
      moved = true;
      if (steps[index].kind == Kind::Access && !(inFlight & bit)) {
        outcome.race |= bool(rule.conflicts & inFlight);
        visit(inFlight | bit, done);
      } else {
        visit(inFlight & ~bit, done | bit);
      }
    }
    outcome.deadlock |= !moved && size_t(count(done)) < steps.size();
  }

  void countLeftovers() {
    for (size_t index = 0; index < steps.size(); ++index) {
      const Step &step = steps[index];
      if (step.kind == Kind::Set) {
        Tokens flag = flagOf(step.core, step.pipe, step.partner, step.id);
        outcome.doubleSet |= flag.available((Steps(1) << index) - 1) > 0;
        outcome.flagLeak |= flag.available(~Steps(0)) > 0;
      } else if (step.kind == Kind::CrossSet) {
        for (size_t core = 0; core < program.cores.size(); ++core) {
          Tokens counter = counterOf(core, step.mode, step.id);
          int most = 0;
          for (const std::vector<Steps> &senders : counter.feeds)
            most += count(std::ranges::max(senders, {}, count));
          outcome.counterLeak |= most > count(counter.waits);
        }
      }
    }
  }

  const SmallProgram &program;
  const std::vector<Step> &steps;
  std::vector<Rules> rules;
  std::unordered_set<uint64_t> seen;
  Outcome outcome;
};

} // namespace

Outcome explore(const SmallProgram &program) { return Explorer(program).run(); }

} // namespace hivm::rt::test
