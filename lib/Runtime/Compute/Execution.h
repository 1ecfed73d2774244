// One run of one data op: its footprint, the marks that it passes on, and whether it computes.

#pragma once

#include "Array.h"
#include "hivm/Runtime/Kernel.h"

namespace hivm::rt {

/// A kernel declares its reads, then its writes, and then works only if `computes()`. Results get
/// the union of the marks that were read, so the kernel need not think of marks unless `mixed()`.
class Execution {
public:
  /// What has been read so far.
  struct State {
    Marks marks = 0;
    /// The elements of a result may differ in their marks.
    bool varies = false;
    /// Every access was allowed, and the op is modelled.
    bool sound = true;
  };

  /// No view may have more elements than this, which bounds a kernel's time and scratch memory.
  static constexpr int64_t kMaxElements = 1 << 24;

  explicit Execution(Instruction &instruction);

  Instruction &instruction;
  State state;

  /// A view, or a scalar as an array of rank 0.
  Array operand(unsigned index);
  int64_t integer(unsigned index) const { return instruction.integer(index); }
  int64_t integer(std::optional<unsigned> index, int64_t otherwise) const {
    return index ? integer(*index) : otherwise;
  }

  void read(const Array &array);
  void write(const Array &array, AccessKind kind = AccessKind::Write);
  /// Declares an access and leaves its marks to the caller. False if it must not be made.
  bool touch(const Array &array, AccessKind kind, Marks written = 0);
  /// Declares a write of `value` that owes nothing to what was read, and makes it.
  void fill(const Array &array, const Array &value);

  /// Before the writes: a result takes each element from only some of the operands.
  void selectsElements() { state.varies = true; }
  /// Before the writes: if the op is not `modelled`, its results are poisoned.
  void require(bool modelled);
  /// Instead of all else: touches the phase's operands whole, and poisons what it writes.
  void runOpaque();

  bool computes() const { return instruction.computes && state.sound; }
  /// Whether the kernel must `mark` each element of its results.
  bool mixed() const { return computes() && state.varies && (state.marks & ~kSubBlock); }
  /// The marks of every result whatever its elements came from. `kSubBlock` is among them, since
  /// an element that was not chosen in this run may be chosen with other data.
  Marks commonMarks() const { return (state.marks & kSubBlock) | instruction.scalarMarks; }

  /// Sets the marks of `array` to those in `marks`, which has its shape, and `commonMarks()`.
  void mark(const Array &array, const Array &marks);
  /// Copies elements with their marks, if it computes.
  void move(const Array &to, const Array &from);
  /// Reports `marks` on data that decides `what`. True if there were none to report.
  bool checkUse(Marks marks, std::string_view what);

private:
  void include(const Array &array);
  void setMarks(const Array &array, Marks marks);

  /// The marks that matter in this run.
  Marks tracked;
};

/// The marks of each element, as `ui8`.
Dense marksOf(const Array &array);

} // namespace hivm::rt
