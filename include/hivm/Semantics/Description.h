// What one issued op does, as a list of actions that the executor, the prover and the dialect read.

#pragma once

#include "hivm/Findings/Kinds.h"
#include "hivm/Semantics/Region.h"
#include "hivm/Semantics/Registers.h"
#include "hivm/Semantics/Tile.h"

#include <memory>

namespace hivm::sem {

namespace cce {
struct Arithmetic;
} // namespace cce

/// Which bytes of a region an instruction touches.
enum class Reach : uint8_t {
  Exact,
  /// Some, perhaps all. Only a description over terms is this vague, as is the next.
  AtMost,
  /// At most its rows, extended to the boundaries of their blocks.
  ToBlockEnds,
  /// Any of the buffer behind it: indices say which, and a run narrows it to those.
  Indexed,
  /// Any of the buffer behind it, and nothing says which.
  Unknown,
};

/// What the bytes have to do with the values that the instruction computes.
enum class Role : uint8_t {
  /// A source or a result.
  Data,
  /// Nothing: scratch space, or the way through L0.
  Incidental,
  /// It gets a value that owes nothing to the sources.
  Fill,
  /// It gets zeros, but the op promises nothing about it, so garbage there stays garbage.
  Padding,
};

/// What has to be a multiple of the alignment of the region's memory.
enum class Aligned : uint8_t { Nothing, Start, Rows };

/// How a result of the vector unit may lie over a source.
enum class Sharing : uint8_t {
  /// In place, or falling behind from the same start.
  InPlace,
  /// Also where the source is repeated, since each of its elements is copied onto itself.
  Repeated,
  /// In place under its own part of the result, which is the touch after it, and under no other.
  OwnPart,
  Any,
  None,
};

struct Touch {
  Region region;
  AccessKind kind;
  Role role = Role::Data;
  Reach reach = Reach::Exact;
  /// It happens only if this is 1. Over numbers, the others are left out.
  Int when = 1;
  /// It has to be aligned in this way if `needsAlignment` is 1, which it is unless the library
  /// falls back to scalar code.
  Aligned aligned = Aligned::Nothing;
  Int needsAlignment = 1;
  /// The scalar unit makes it through its cache, and writes that back at once.
  bool isCached = false;
  /// For a source, where the work `limitsOverlap`.
  Sharing sharing = Sharing::InPlace;
  /// It may lie in GM although V makes it, as any indexed touch may.
  bool mayLeaveChip = false;
};

/// Copies elements between regions of one shape, which lie within the work's touches.
struct Move {
  Region to, from;
  bool isFill = false;
};

/// What decides how long work occupies its pipe.
struct Effort {
  enum Kind : uint8_t {
    /// The bytes that it touches.
    Bytes,
    /// `amount` elements, at the rate of exp.
    SlowElements,
    /// `amount` bytes into L0A, L0B or the bias table.
    IntoL0A,
    IntoL0B,
    IntoBias,
    /// `amount` products of 16 by 16 by 1.
    Products8Bit,
    Products16Bit,
    ProductsHF32,
    ProductsF32,
  };
  Kind kind = Bytes;
  Int amount = 0;
};

/// One instruction of one pipe.
struct Work {
  Pipe pipe = Pipe::S;
  /// Its place in `DataOp::getPhases()`.
  unsigned phase = 0;
  std::vector<Touch> touches;
  /// For its touches of kind `Atomic`.
  AtomicOp atomicOp = AtomicOp::Unknown;
  /// If 1, `mayOverlap` has to hold of each result and each source that share a byte.
  Int limitsOverlap = 0;
  /// If 1, a loop goes through the elements one by one, so a result may also start before a source.
  Int isScalarLoop = 0;
  Effort effort;
  /// It may overtake earlier work of its pipe, even if that pipe orders other work by itself.
  bool needsBarrier = false;

  // The rest is for arithmetic alone.

  /// If 0, its results are poisoned.
  Int isModelled = 1;
  std::vector<Move> moves;
  /// What a builtin computes after its moves, which depends on its arguments and on registers.
  std::shared_ptr<const cce::Arithmetic> arithmetic;
  /// The matrices that its touches are pieces of.
  std::vector<Tile<Region>> tiles;
  /// For an `Indexed` touch: the elements that one step of an index moves by, and the bound from
  /// which a negative index counts and at which one is skipped.
  Int indexStride = 1;
  std::optional<Int> indexBound;
  /// It goes on with what the op's earlier work has read.
  bool continues = false;
  /// The other vector core of the block gets other data, or none.
  bool differsBySubBlock = false;
};

/// A flag inside an op.
struct FlagAction {
  enum Kind : uint8_t {
    Set,
    Wait,
    /// A routine sets the flag and awaits it at once. That is a double set if the kernel holds it.
    /// It orders nothing, since another path through the routine may lack it.
    Use,
  };
  Kind kind;
  Pipe source, destination;
  Int id;
  /// The place in `sync_related_args` that gives the id, if the flag is the kernel's own.
  std::optional<unsigned> slot = {};
  /// The op primes and drains it, so it is none of those that a kernel can name.
  bool isPrivate = false;
};

/// Over terms, all the steps of a product are described as one. Each step awaits one of these flags
/// and later sets it again, so all of them have to be set before, and are set after. An id of -1 is
/// a private flag. The L0 halves that they guard are not among the touches.
struct BorrowedFlags {
  Pipe source, destination;
  std::array<Int, 2> ids;
  /// False before the op's work, true after it.
  bool returns;
};

struct Barrier {
  Pipe pipe;
};

/// For two phases of an op that has no description: later work on one pipe follows that on another.
struct Order {
  Pipe source, destination;
};

/// The unit flags of the L0C bytes from the first to the last of `tile`.
struct UnitFlags {
  enum Kind : uint8_t {
    Await,
    Update,
    /// An update that the op leaves out, which explains a hang.
    Skip,
  };
  Kind kind;
  Pipe pipe;
  bool full;
  Region tile;
};

/// Gives the bits of `mask` in a register their values in `value`.
struct Assignment {
  Register target;
  uint64_t mask;
  Int value;
};

/// Writes back and drops the scalar cache's line at an operand, or else all its lines.
struct CacheFlush {
  std::optional<unsigned> operand;
};

/// On the block lock that is operand 0. All but `Take` start with a barrier of all pipes.
struct LockAction {
  enum Kind : uint8_t { Take, Release, Free };
  Kind kind;
  bool isUnordered;
  bool countsSubBlocks;
};

/// A rule that the op breaks, or something about it that is not modelled.
struct Fault {
  FindingKind kind;
  /// Follows the op's name.
  std::string message;
};

struct Action {
  /// It happens only if this is 1. Over numbers, the others are left out.
  Int when;
  std::variant<Work, FlagAction, BorrowedFlags, Barrier, Order, UnitFlags, Assignment, CacheFlush,
               LockAction, Fault>
      what;
};

/// In the order of issue.
using Description = std::vector<Action>;

/// Whether a vector instruction is right although `result` shares bytes with `source`. `distance`
/// is the bits from the first element of the source's operand to that of the result's.
Int mayOverlap(const Work &work, const Touch &result, const Touch &source, Int distance);

} // namespace hivm::sem
