// What code from `hivm-cc` and libhivm_cce.so know of each other. The compiler builds these
// structs in IR, so each field is one word.

#pragma once

#include <cstdint>

namespace hivm::cc {

/// A place in the source, with the calls that were inlined on the way to it.
struct Line {
  enum Flags : uint64_t {
    /// In a system header, or made up by the compiler.
    InHeader = 1,
    /// Its function has a LocalTensor or a GlobalTensor as `this` or as a parameter.
    TakesTensor = 2,
    /// Its function lies in the namespace AscendC.
    InAscendC = 4,
    /// An access through the reference that a Tensor's `operator()` returned.
    ThroughTensor = 8,
    /// Its function is the vendor's: one of the toolkit's, or of PTO as a system header.
    InVendorLibrary = 16,
    /// A volatile load whose value decides when a loop ends.
    Polls = 32,
  };

  const char *file, *function;
  uint64_t line, column, flags;
  const Line *inlinedAt;
};

/// One frame of a kernel's call stack.
struct Position {
  const Line *line;
  const Position *caller;
};

/// As `rt::Progress`.
struct Progress {
  const Progress *outer;
  uint64_t index, iteration;
};

/// With `--enable-simt` a pointer has no qualifier, and UB lies at this address, which no host has.
/// An address that is nearer to it than `kGenericReach` is taken to be meant for UB.
inline constexpr uint64_t kGenericUB = uint64_t(1) << 60, kGenericReach = uint64_t(1) << 40;
/// Added to `toSpace` of a move that is volatile.
inline constexpr uint64_t kVolatile = 1 << 8;

/// The running core or thread, as far as compiled code uses it.
struct RunningCore {
  /// Set before each call.
  const Position *position;
  /// An address is the core's own if it is less than `stackBytes` past `stack`.
  uint64_t stack, stackBytes;
  /// Set before each call that may lead to an instruction of the whole warp.
  const Progress *progress = nullptr;
};

/// A global that kernels use.
struct Variable {
  enum Kind : uint64_t { Literal, Constant, InGM, PerCore };

  const char *name;
  void *address;
  uint64_t bytes;
  Kind kind;
};

/// A variable in an on-chip memory. Each launch gives it an offset.
struct Array {
  /// The same in the cube's and the vector's copy.
  const char *symbol;
  const char *name;
  uint64_t space;
  /// 0 for an `extern` array, which the launch sizes.
  uint64_t bytes;
  const Line *line;
};

/// A pointer among a kernel's packed arguments.
struct Parameter {
  const char *name;
  uint64_t offset;
};

struct Kernel {
  enum Flags : uint64_t { IsMixed = 1, HasAutoSync = 2 };

  const char *name, *target;
  /// Null for a kind of core that it does not run on. Each takes the packed arguments.
  void (*cube)(const void *), (*vector)(const void *);
  uint64_t vectorsPerBlock, flags, argumentBytes;
  /// Each list ends with an entry of zeros.
  const Parameter *parameters;
  const Array *const *arrays;
};

/// How to launch a kernel that is known only by its name. Its symbol is that name with this suffix.
inline constexpr char kSignatureSuffix[] = ".signature";
struct Signature {
  struct Argument {
    /// Among the packed arguments.
    uint64_t offset, bytes;
  };

  const Kernel *kernel;
  /// Ends with an entry of zeros.
  const Argument *arguments;
};

} // namespace hivm::cc

extern "C" {

extern hivm::cc::RunningCore __hivm_core;

// From host code.

/// The list ends with an entry of zeros.
void __hivm_add_variables(const hivm::cc::Variable *variables);
void __hivm_remove_variables(const hivm::cc::Variable *variables);
/// The place of the acl call or the launch that comes next.
void __hivm_at(const hivm::cc::Line *line);
/// `kernel<<<blocks, bytes, stream>>>(...)` calls a stub that stages the arguments, then launches.
void __hivm_stage(const hivm::cc::Kernel *kernel, const void *arguments);
void __hivm_launch(uint32_t blocks, uint64_t ubBytes, void *stream);

// From kernels.

/// Every scalar access that may leave the stack. A space is an address space of the IR.
void __hivm_move(uint64_t toSpace, uint64_t to, uint64_t fromSpace, uint64_t from, uint64_t bytes);
void __hivm_fill(uint64_t space, uint64_t to, uint64_t byte, uint64_t bytes);
/// A pointer is about to be used by something whose accesses we cannot see.
void __hivm_escape(uint64_t space, uint64_t pointer, const char *user);
uint64_t __hivm_offset_of(const hivm::cc::Array *array);
/// On each back edge.
void __hivm_loop();
/// The same for a loop from which no path leads out.
void __hivm_endless_loop();
/// At the start of a SIMT function.
void __hivm_simt_enter(uint64_t launchBound);
[[noreturn]] void __hivm_assert_fail(const char *condition);
}
