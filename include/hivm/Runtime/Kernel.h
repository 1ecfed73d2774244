// The seam between the executor, which orders instructions, and their arithmetic.

#pragma once

#include "hivm/Runtime/Buffer.h"
#include "hivm/Runtime/Report.h"

#include <any>

namespace hivm::sem {
struct Touch;
} // namespace hivm::sem

namespace hivm::rt {

/// One phase of one issued op, at the moment when its pipe runs it. The executor implements it.
class Instruction {
public:
  const Site *site = nullptr;
  /// The site's words, with this call's values in place.
  const int64_t *words = nullptr;
  /// An index into the site's phases.
  unsigned phase = 0;
  /// What an earlier phase of the same op left for a later one, such as a matmul's L0 operands.
  /// Null for an op of one phase.
  std::any *carried = nullptr;

  const Target *target = nullptr;
  CoreId core;
  /// Whether to do the arithmetic. Footprints and `kSubBlock` marks are needed either way.
  bool computes = true;
  /// Whether `kSubBlock` marks matter: the block has two vector cores.
  bool tracksSubBlocks = false;
  /// The marks of the site's origin, when it was issued.
  Marks scalarMarks = 0;
  /// The core's control register, when it was issued.
  uint64_t control = 0;

  /// The buffer that a handle names on this core, or null.
  virtual Buffer *resolve(Handle handle) = 0;
  /// The UB of a vector core of this block, or null.
  virtual Buffer *subBlockUB(int subBlock) = 0;

  /// Declares an access, before it is made. Checks bounds and races, and grows the buffer, which
  /// moves its data. If it returns false the fault is reported and the bytes must be left alone.
  /// `written` holds the marks of the data that a write stores.
  [[nodiscard]] virtual bool touch(const View &view, AccessKind kind, Marks written = 0) = 0;

  /// The same for a touch of the op's description, about which the executor may know more.
  [[nodiscard]] virtual bool touchDescribed(const View &view, const sem::Touch &touch,
                                            Marks written);
  /// Says that a view that it has touched holds data that nothing wrote.
  virtual void readsGarbage(const View &view) {}

  /// Adds a finding at this instruction. The executor adds the core and the iteration.
  virtual void report(FindingKind kind, std::string message) = 0;
  virtual void print(std::string_view text) = 0;

  /// Counts a kernel's own loop iterations against the limit. False if the run is stopping.
  [[nodiscard]] virtual bool takeSteps(uint64_t steps) { return true; }
  /// Makes the run incomplete, and stops it once the kernel returns.
  virtual void giveUp(const Site &where, std::string reason) {
    report(FindingKind::Incomplete, std::move(reason));
  }
  /// Adds to the estimated time for which it occupies its pipe. A kernel that never calls this is
  /// timed by the bytes that it touches.
  virtual void addCycles(double cycles) {}

  int64_t integer(unsigned operand) const { return words[site->operands[operand].firstWord]; }

  View view(unsigned index) {
    const Operand &operand = site->operands[index];
    const int64_t *word = words + operand.firstWord;
    return operand.view(resolve(word[0]), word);
  }

protected:
  ~Instruction() = default;
};

/// The meaning of one site. It is made once for a run, so it looks up names only then.
class Kernel {
public:
  virtual ~Kernel() = default;
  /// Touches the phase's footprint, computes if asked to, and passes marks on.
  virtual void run(Instruction &instruction) = 0;
};

/// Never null: an op with no description gets a kernel that touches its operands as its phases say
/// and poisons what it writes. `sites` is the whole program.
std::unique_ptr<Kernel> makeKernel(const Site &site, std::span<const Site> sites);

} // namespace hivm::rt
