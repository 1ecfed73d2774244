// The one description of the chips: pipes, legal pairs, id ranges, capacities and core counts.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace hivm {

enum class Arch : uint8_t { Dav2201, Dav3510 };

enum class CoreKind : uint8_t { Cube, Vector };

/// The values are the vendor's. Those that no core has exist only so that its text parses.
enum class Pipe : uint8_t {
  S = 0,
  V = 1,
  M = 2,
  MTE1 = 3,
  MTE2 = 4,
  MTE3 = 5,
  All = 6,
  MTE4 = 7,
  MTE5 = 8,
  V2 = 9,
  FIX = 10,
  VirtualMTE2L1A = 11,
  VirtualMTE2L1B = 12,
  Num = 13,
  Unassigned = 99,
};

/// The pipes that some core has, in the order of `pipeIndex`.
inline constexpr std::array kPipes = {Pipe::S,    Pipe::V,    Pipe::M,  Pipe::MTE1,
                                      Pipe::MTE2, Pipe::MTE3, Pipe::FIX};
inline constexpr unsigned kNumPipes = kPipes.size();

/// A dense index for a member of `kPipes`.
constexpr unsigned pipeIndex(Pipe pipe) { return pipe == Pipe::FIX ? 6 : unsigned(pipe); }

enum class Space : uint8_t {
  /// Memory with no address space, which only a core's scalar unit sees.
  Private,
  GM,
  L1,
  L0A,
  L0B,
  L0C,
  UB,
  SSBuffer,
  Bias,
  FixBuffer,
  ScaleA,
  ScaleB,
};
inline constexpr unsigned kNumSpaces = unsigned(Space::ScaleB) + 1;

/// Two atomic updates never race with each other; against anything else they are writes.
enum class AccessKind : uint8_t { Read, Write, ReadWrite, Atomic };

/// Who takes part in a cross-core flag.
enum class CrossCoreMode : uint8_t {
  /// Mode 0: every launched core of the sender's kind.
  AllCores,
  /// Mode 1: the vector cores of one group.
  SubBlocks,
  /// Mode 2: a cube core and all vector cores of its group.
  Group,
  /// Mode 4: a cube core and one vector core; the cube names the second by adding 16 to the id.
  Pair,
  /// The IR's default: mode 4 towards both vector cores on a 1:2 dav-3510 launch, else mode 2.
  IntraBlock,
  /// A wait that names no mode. It takes the mode in which its id is set.
  Unspecified,
};

enum class PairStatus : uint8_t {
  Legal,
  /// The documents rule it out, but the vendor's compiler may emit it.
  Doubtful,
  Illegal,
};

inline constexpr int kNumEventIds = 8;
inline constexpr int kNumCrossCoreIds = 16;
inline constexpr int kNumMutexIds = 32;
inline constexpr int kMaxCounterValue = 15;
inline constexpr int kScalarCacheLineBytes = 64;

/// "MTE2", as messages spell it.
std::string_view name(Pipe pipe);
/// "AIC" or "AIV".
std::string_view name(CoreKind core);
/// "ub", "cbuf" and so on, as the IR spells them.
std::string_view name(Space space);
/// "dav-2201" or "dav-3510".
std::string_view name(Arch arch);

struct Target {
  Arch arch = Arch::Dav2201;
  int cubeCores = 24;
  int vectorCores = 48;

  /// The usual part of an architecture.
  static Target of(Arch arch);
  /// Takes an architecture's name or a part's `hacc.target` name.
  static std::optional<Target> named(std::string_view name);

  std::span<const Pipe> pipes(CoreKind core) const;
  bool hasPipe(CoreKind core, Pipe pipe) const;

  /// Whether `set_flag[source, destination]` exists on `core`.
  PairStatus pairStatus(CoreKind core, Pipe source, Pipe destination) const;
  /// The ids of a pair that the vendor's library uses inside its ops, one bit each. A kernel that
  /// uses them is not wrong, but sync that we insert avoids them.
  uint8_t reservedEventIds(Pipe source, Pipe destination) const;

  /// Whether dependent instructions on `pipe` are ordered without a barrier.
  bool ordersItself(Pipe pipe) const {
    return pipe == Pipe::S || pipe == Pipe::M || (pipe == Pipe::V && arch == Arch::Dav3510);
  }
  /// Whether a cross-core wait stops issue, whichever pipe it names.
  bool crossCoreWaitBlocksIssue() const { return arch == Arch::Dav2201; }

  /// The bytes of an on-chip space; 0 if the chip lacks it, and for GM and private memory.
  int64_t capacity(Space space) const;
};

} // namespace hivm
