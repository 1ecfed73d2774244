// The one description of the chips: pipes, legal pairs, id ranges, capacities and core counts.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace hivm {

enum class Arch : uint8_t {
#define HIVM_CHIP(arch, ...) arch,
#include "hivm/Target/Chips.def"
};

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

/// Two atomic updates of one kind do not race; against anything else they are writes.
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
/// The unit in which the pipes address UB and L1.
inline constexpr int kBlockBytes = 32;
/// The cube works on fractals: this many rows of one block each.
inline constexpr int kFractalRows = 16;
/// The bytes of L0C that share one unit flag.
inline constexpr int kUnitFlagBytes = 512;
inline constexpr int64_t kMaxLaunchBlocks = 65535;

/// What an operand in `space` has to start at a multiple of, in bytes.
constexpr int alignmentOf(Space space) {
  switch (space) {
  case Space::Private:
  case Space::GM:
    return 1;
  case Space::L0A:
  case Space::L0B:
    return kFractalRows * kBlockBytes;
  case Space::L0C:
  case Space::Bias:
  case Space::FixBuffer:
    return 2 * kBlockBytes;
  default:
    return kBlockBytes;
  }
}

/// "MTE2", as messages spell it.
std::string_view name(Pipe pipe);
/// "AIC" or "AIV".
std::string_view name(CoreKind core);
/// "ub", "cbuf" and so on, as the IR spells them.
std::string_view name(Space space);
/// "dav-2201" or "dav-3510".
std::string_view name(Arch arch);

/// All that differs between chips. Other code asks for a field, never for a chip's name.
struct Chip {
  /// Parts whose names differ only in their last character.
  struct Family {
    std::string_view prefix, lastCharacters;
    int cubeCores;
  };
  struct Memories {
    int ub, l1, l0a, l0b, l0c, bias, fixBuffer, ssBuffer, scales;
  };
  /// The documented figures behind `Timing`.
  struct Rates {
    double clockGHz, gmGigabytes, cubeKF32, l0bBytes;
  };
  /// The conventions of the vendor's compiler and of the library behind its ops.
  struct Library {
    /// The id of the flags that routines set and await among themselves.
    int ownEventId;
    /// The id with which MTE1 tells M that a step of a product is in L0.
    int productReadyEventId;
    /// The top of UB, which holds the stack of vector functions, and with SIMT code a cache too.
    int reservedUBKibibytes, reservedUBKibibytesWithSIMT;
    /// A product's slots pick the half of L0 and name the flags that guard it. Otherwise the halves
    /// alternate from one product to the next, under flags 0 and 1.
    bool slotsNameHalves;
    /// A product with an M, K or N of 0 does its slots and nothing else.
    bool skipsEmptyProduct;
    /// A product computes every row of its tile. Otherwise it computes and packs those of its M.
    bool computesEveryRow;
    /// Scalar code does only what an unaligned row has before its first whole block, and goes
    /// through the cache. Otherwise it does the whole transfer, past the cache.
    bool peelsUnalignedHead;
    /// The slot of a multi-buffer follows a running count, and not the indices of the loop nest.
    bool countsBufferSlots;
    /// A product with any unit flag updates it, unless the op names a group.
    bool lastStepUpdatesUnitFlag;
  };

  Arch arch;
  /// As we, a DLTI spec and `hacc.target` spell it.
  std::string_view name, specName, usualPart;
  Family families[16];
  Memories kibibytes;
  Rates rates;

  bool cubeHasMTE3;
  bool vectorOrdersItself;
  /// Whichever pipe the wait names.
  bool crossCoreWaitBlocksIssue;
  /// A cross-core set takes the address of the sync unit.
  bool crossCoreSetNeedsBase;
  bool hasMutexes;
  /// Cross-core mode 4.
  bool hasPairFlags;
  /// The cube core reaches the UBs of its block, and the vector cores its L1.
  bool coresShareMemories;
  /// A vector instruction goes from UB to UB, with no registers between.
  bool vectorWorksInMemory;
  /// The control register can take over whether a cast between floats saturates.
  bool controlSetsSaturation;
  /// Its cube takes the builtins of `builtins.def`, which lay out L0 in rows of fractals.
  bool hasFractalLoads;

  Library library;
};

inline constexpr Chip kChips[] = {
#define HIVM_CHIP(chip, ...) {.arch = Arch::chip, __VA_ARGS__},
#include "hivm/Target/Chips.def"
};

constexpr std::span<const Chip> chips() { return kChips; }
constexpr const Chip &chipOf(Arch arch) { return kChips[size_t(arch)]; }

struct Target {
  Arch arch = Arch::Dav2201;
  int cubeCores = 24;
  int vectorCores = 48;

  /// The usual part of an architecture.
  static Target of(Arch arch);
  /// Takes an architecture's name or a part's `hacc.target` name.
  static std::optional<Target> named(std::string_view name);

  const Chip &chip() const { return chipOf(arch); }

  std::span<const Pipe> pipes(CoreKind core) const;
  bool hasPipe(CoreKind core, Pipe pipe) const;

  /// Whether `set_flag[source, destination]` exists on `core`.
  PairStatus pairStatus(CoreKind core, Pipe source, Pipe destination) const;
  /// The ids of a pair that the vendor's library uses inside its ops, one bit each. A kernel that
  /// uses them is not wrong, but sync that we insert avoids them.
  uint8_t reservedEventIds(Pipe source, Pipe destination) const;

  /// Whether dependent instructions on `pipe` are ordered without a barrier.
  bool ordersItself(Pipe pipe) const {
    return pipe == Pipe::S || pipe == Pipe::M || (pipe == Pipe::V && chip().vectorOrdersItself);
  }
  /// Whether a cross-core wait stops issue, whichever pipe it names.
  bool crossCoreWaitBlocksIssue() const { return chip().crossCoreWaitBlocksIssue; }

  /// The bytes of an on-chip space; 0 if the chip lacks it, and for GM and private memory.
  int64_t capacity(Space space) const;
  /// The bytes of UB that the vendor's compiler leaves to a kernel in IR.
  int64_t ubBytesForIR(bool usesSIMT) const {
    const Chip::Library &library = chip().library;
    return capacity(Space::UB) - int64_t(1024) * (usesSIMT ? library.reservedUBKibibytesWithSIMT
                                                           : library.reservedUBKibibytes);
  }
};

} // namespace hivm
