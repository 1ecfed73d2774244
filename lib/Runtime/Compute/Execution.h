// One run of one instruction: the regions that its description gives it, the marks that it passes
// on, and whether it computes.

#pragma once

#include "Array.h"
#include "Overhang.h"
#include "hivm/Runtime/Kernel.h"
#include "hivm/Semantics/Meaning.h"

namespace hivm::rt {

/// Names the running core's `sem::cce::Results`.
inline constexpr Handle kResultsHandle = kFirstGlobalHandle - 1;

/// Touches the regions of `work`, computes if the instruction is to, and passes marks on.
void execute(Instruction &instruction, const sem::Computation &computation, const sem::Work &work);

/// Arithmetic gets its elements only from here, after they are touched. Results get the union of
/// the marks that were read, so it need not think of marks unless `mixed()`.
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

  /// No view may have more elements than this, which bounds the time and scratch memory of an op.
  static constexpr int64_t kMaxElements = 1 << 24;

  Execution(Instruction &instruction, const sem::Work &work);

  Instruction &instruction;
  const sem::Work &work;
  State state;

  /// Declares every access that the description knows, reads first.
  void touchAll();
  /// Gives the results their marks, unless the arithmetic has.
  void finish();

  Array bind(const sem::Region &region);
  /// The region of an operand that the work touches, or a scalar as an array of rank 0.
  Array operand(unsigned index);
  int64_t integer(unsigned index) const { return instruction.integer(index); }

  /// For indexed regions: declares an access to a part. False if it must not be made.
  bool touchPart(const Array &part, AccessKind kind, Marks written = 0);
  void readPart(const Array &part);

  /// A result takes each element from only some of the operands.
  void selectsElements() { state.varies = true; }

  bool computes() const { return instruction.computes && state.sound; }
  /// Whether the arithmetic must `mark` each element of its results.
  bool mixed() const { return computes() && state.varies && (state.marks & ~kSubBlock); }
  /// The marks of every result whatever its elements came from. `kSubBlock` is among them, since
  /// an element that was not chosen in this run may be chosen with other data.
  Marks commonMarks() const { return (state.marks & kSubBlock) | instruction.scalarMarks; }

  /// Sets the marks of `array` to those in `marks`, which has its shape, and `commonMarks()`.
  void mark(const Array &array, const Array &marks);
  /// Combines `from` with `to` as the work's atomic op says, with `marks` as those of `from` if the
  /// run is mixed.
  void combine(const Array &to, const Array &from, const Array &marks);
  /// Reports `marks` on data that decides `what`. True if there were none to report.
  bool checkUse(Marks marks, std::string_view what);

private:
  void touch(const sem::Touch &declared);
  bool standIn(const Array &array, const sem::Touch &declared);
  void storeOverhangs();
  bool isComputable(const Array &array);
  void include(const Array &array, unsigned operand);
  void setMarks(const Array &array, Marks marks);
  void poison();

  /// The marks that matter in this run.
  Marks tracked;
  /// Those of them that pass from sources to results.
  Marks inherited;
  std::vector<Overhang> overhangs;
  bool hasMarkedResults = false;
  /// One bit for each of the first touches that was refused.
  uint64_t refused = 0;
  /// The last region whose marks were included.
  unsigned lastOperand = sem::Region::kNoOperand;
  Marks lastMarks = 0;
};

/// What the instructions of one op hand on to each other.
struct Carried {
  Execution::State state;
  /// A product's operands as they were when it read them.
  std::any values;
};

/// The marks of each element, as `ui8`.
Dense marksOf(const Array &array);

// The arithmetic of each computation. It is called only if the run `computes()`.
inline void compute(const sem::UnknownValues &, Execution &) {}
void compute(const sem::Moves &, Execution &run);
void compute(const sem::Elementwise &op, Execution &run);
void compute(const sem::Cast &op, Execution &run);
void compute(const sem::WideProduct &op, Execution &run);
void compute(const sem::Range &op, Execution &run);
void compute(const sem::Reduction &op, Execution &run);
void compute(const sem::Scan &op, Execution &run);
void compute(const sem::Sort &op, Execution &run);
void compute(const sem::Gather &op, Execution &run);
void compute(const sem::MaskedGather &op, Execution &run);
void compute(const sem::Histogram &op, Execution &run);
void compute(const sem::Indexed &op, Execution &run);
void compute(const sem::Fixpipe &op, Execution &run);
void compute(const sem::Product &op, Execution &run);
void compute(const sem::Debug &op, Execution &run);
void compute(const sem::cce::Arithmetic &arithmetic, Execution &run);

// What builtins share with the ops of IR.

/// out = function(in), with its marks, on arrays of one shape.
void applyWithMarks(Execution &run, sem::Function function, const Array &out, std::span<Array> in);
Dense unionOfMarks(std::span<const Array> in);
/// As `copy`, by the fastest way that gives the same.
void cast(const Array &to, const Array &from, Conversion how);
void roundToHF32(const Dense &floats);
/// sums[m, n] += a[m, k] * b[k, n], for the dense sums at `first`, which are floats or `i64`.
void addProducts(const Dense &sums, int64_t first, Factor a, Factor b, int64_t k);

} // namespace hivm::rt
