// What is special to the CCE builtins: their registers, and the forms that their arithmetic takes.
// Their arguments are always numbers, since no proof reads C++.

#pragma once

#include "hivm/Semantics/Description.h"

namespace hivm::sem::cce {

/// The attribute that names a site's row of builtins.def, by its name and form.
inline constexpr std::string_view kRowAttribute = "cce";

/// What a pointer or a register of C++ holds: an `ElementType`, or a small float that IR lacks.
/// Numbers of 4 bits come in pairs.
struct Format {
  static constexpr uint8_t kHiFloat8 = kNumElementTypes, kF4E1M2 = kHiFloat8 + 1;

  uint8_t code;

  constexpr Format(uint8_t code = 0) : code(code) {}
  constexpr Format(ElementType type) : code(uint8_t(type)) {}
  bool operator==(const Format &) const = default;

  constexpr bool isInIR() const { return code < kNumElementTypes; }
  constexpr bool isFloat() const { return !isInIR() || hivm::isFloat(ElementType(code)); }
  constexpr unsigned bits() const {
    return isInIR() ? bitWidth(ElementType(code)) : code == kHiFloat8 ? 8 : 4;
  }
  /// C++ has no arithmetic on it, and a pointer to it counts bytes.
  constexpr bool isSmall() const { return bits() < 8 || (bits() == 8 && isFloat()); }
  constexpr ElementType stored() const { return isSmall() ? ElementType::U8 : ElementType(code); }
  constexpr unsigned bytes() const { return bitWidth(stored()) / 8; }
  constexpr std::string_view name() const {
    return isInIR() ? hivm::name(ElementType(code)) : code == kHiFloat8 ? "hif8" : "f4E1M2";
  }
};

/// The registers that the scalar unit sets, and that an instruction sees as they were at issue.
enum class Setting : uint8_t {
  Control,
  MaskLow,
  MaskHigh,
  CopyPadding,
  DeqScale,
  ImageA,
  ImageB,
  ImagePadding,
  ImageRepeats,
  ImageBoundary,
  Matrices,
  QuantWord,
  LeakySlope,
  FixpipeTables,
  LoadLoops,
  StoreLoops,
  StoreAtomics,
  SyncBase,
  // The rest are dav-3510's. The strides of a copy's two loops follow each other.
  LoadStrides,
  StoreStrides = LoadStrides + 2,
  L1Loops = StoreStrides + 2,
  L1Strides,
  L1Padding = L1Strides + 2,
  FractalStrides,
  SourceStride,
  ChannelStride,
  ImagePaddingB,
  ImageRepeatsB,
  /// One for each of five dimensions.
  DimensionStrides,
  DimensionPadding = DimensionStrides + 5,
  DimensionPadValue,
};
inline constexpr size_t kNumSettings = size_t(Setting::DimensionPadValue) + 1;

constexpr Setting operator+(Setting first, int index) { return Setting(int(first) + index); }

// Bits of the control register.
inline constexpr uint64_t kHF32 = uint64_t(1) << 46, kFloatsOverflow = uint64_t(1) << 48,
                          kIntegersSaturate = uint64_t(1) << 53, kCountMode = uint64_t(1) << 56,
                          kCastsWrap = uint64_t(1) << 59;
/// Those of dav-3510: products take f8E4M3FN as hif8; saturation keeps the NaNs of 8-bit floats;
/// this register decides saturation, and not each cast.
inline constexpr uint64_t kMultipliesHiFloat8 = uint64_t(1) << 45, kKeepsNaN = uint64_t(1) << 50,
                          kDecidesSaturation = uint64_t(1) << 60;

constexpr Register registerOf(Setting setting) {
  return setting == Setting::Control ? Register{Register::Control}
                                     : Register{Register::Setting, int64_t(setting)};
}

/// What a kernel finds in it. The executor's registers start at 0, so they hold how they differ
/// from this.
constexpr uint64_t initialValueOf(Setting setting) {
  switch (setting) {
  case Setting::Control:
    return kFloatsOverflow | kDecidesSaturation;
  case Setting::MaskLow:
  case Setting::MaskHigh:
    return ~uint64_t(0);
  case Setting::ImageRepeats:
  case Setting::ImageRepeatsB:
    return 1 << 16;
  case Setting::Matrices:
    return 1;
  case Setting::LoadLoops:
  case Setting::StoreLoops:
  case Setting::L1Loops:
    return 1 | 1 << 21;
  default:
    return 0;
  }
}

/// The registers that a pipe writes as it runs, as bytes of a memory of the core. A region lies
/// there if it is in `Space::Private` and has no operand. Accesses to it never race.
struct Results {
  static constexpr int64_t kCompareMask = 0, kCompareMaskBytes = 16;
  static constexpr int64_t kSum = 16, kExtreme = 24, kKept = 32, kMerged = 40;
  /// The bytes that stores have appended, which dav-3510 calls AR.
  static constexpr int64_t kAppended = 48;
  /// Eight registers, each of eight 16-bit numbers of blocks of UB.
  static constexpr int64_t kAddresses = 64, kAddressBytes = 16;
  /// Two bits for each byte of L0B.
  static constexpr int64_t kSparseIndices = 256, kBytes = kSparseIndices + (16 << 10);
};

/// An operand as arithmetic sees it: an array of `rows` by `columns`, which lies in memory in
/// parts. For the vector unit a row is a repeat, and the first dimension of every part counts rows.
struct Matrix {
  struct Part {
    Region stored;
    /// Of the same shape: where the elements are in the array.
    Region place;
  };
  ElementType type = ElementType::U8;
  int64_t rows = 0, columns = 0;
  std::vector<Part> parts = {};
  /// The bits of each element that no part covers.
  uint64_t elsewhere = 0;
  /// Data decides what is touched. A source counts from the address in the compare mask, and of a
  /// result only some first columns are written.
  bool isIndirect = false;
  /// The bits that the parts lie within, from the first element of their operand.
  int64_t low = 0, high = 0;

  int64_t firstRowOf(const Part &part) const { return part.place.offset.raw() / columns; }
};

enum class Entanglement : uint8_t {
  None,
  /// Each element of the result replaces the same element of the source, and no other.
  InPlace,
  /// The order of the repeats may matter.
  Tangled,
};
/// `distance` is the bits from the first element of the source's operand to that of the result's.
Entanglement entanglementOf(const Matrix &result, const Matrix &source, int64_t distance);

/// Each element of the result from the same element of the sources. These have the same parts as
/// the result, or none.
struct Lanewise {
  /// The sources, then the results of the steps.
  enum Input : uint8_t { A, B, Dst, First, Second, Third };
  struct Step {
    Function function;
    Input a, b = a, c = a;
  };
  /// With none, it converts `A`.
  std::vector<Step> steps;
  /// What the steps take their inputs as.
  ElementType type;
  Rounding rounding = Rounding::NearestEven;
  bool saturates = false;
};

/// The result is the source, in other parts.
struct Rearrangement {};

/// Scales each column of the first source by the quantisation word for that column in the second.
struct Quantization {
  /// What negative values are multiplied by first, unless they pass as they are.
  std::optional<float> slope;
  /// Of the result, if that is a small float.
  std::optional<Format> format = {};
};

/// Folds each `group` lanes into one.
struct Fold {
  Function function;
  int64_t group;
  /// Where in a row of the result the value goes, and its lane. Each may be left out.
  std::optional<int64_t> valueAt = 0, laneAt = {};
  /// The register that gets the fold of all repeats.
  std::optional<int64_t> totalAt = {};
};

/// Copies `group` elements from UB for each byte offset in the source.
struct GatherByOffset {
  unsigned base;
  int64_t group;
};

/// Packs the elements of the first source for which the second has a 1.
struct Compression {};

/// Sorts each row of scores, with their indices, into pairs of 8 bytes.
struct SortPairs {};

/// Merges sorted lists of such pairs.
struct MergePairs {
  ElementType score;
  /// It stops once a list is used up.
  bool suspends;
};

/// Turns eight operands' addresses into an address register.
struct AddressList {
  unsigned first;
};

/// Transposes the 16 blocks that two address registers name into those that two others name.
struct BlockTranspose {
  ElementType type;
  int64_t repeats;
  struct Side {
    int64_t addressesAt, firstBlock, repeatStride, firstElement;
  } to, from;
};

/// The sources are A, the transpose of B, and what the sums start from, which may be one row.
struct MatrixProduct {
  bool roundsToHF32;
  /// B has half of A's columns, and its indices say which.
  bool isSparse;
  /// Of A and B, if their matrices only have the bits.
  std::optional<std::pair<Format, Format>> formats = {};
  /// Two more sources have a power of two for each 32 columns of A, and of the transpose of B.
  bool isScaled = false;
};

/// Keeps the second source as the indices of the sparse fractals that are moved to `destination`.
struct SparseIndices {
  unsigned destination;
};

struct Arithmetic {
  std::variant<Lanewise, Rearrangement, Quantization, Fold, GatherByOffset, Compression, SortPairs,
               MergePairs, AddressList, BlockTranspose, MatrixProduct, SparseIndices>
      what;
  Matrix result = {};
  std::vector<Matrix> sources = {};
  /// The sources, one bit each, that a repeat may read after an earlier one has written there.
  unsigned accumulates = 0;
};

} // namespace hivm::sem::cce
