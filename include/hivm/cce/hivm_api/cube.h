// The cube core's way: from L1 into L0, the product, and out of L0C.

#pragma once

#include "sync.h"

namespace AscendC {

constexpr int32_t PAD_SIZE = 4;

// clang-format off
HIVM_PARAMS(LoadData2DParams, 7,
  uint16_t startIndex = 0;
  uint8_t repeatTimes = 0;
  uint16_t srcStride = 0;
  uint8_t sid = 0;
  uint16_t dstGap = 0;
  bool ifTranspose = false;
  uint8_t addrMode = 0;);
using LoadData2dParams = LoadData2DParams;
HIVM_PARAMS(LoadData2DParamsV2, 8,
  uint32_t mStartPosition = 0, kStartPosition = 0;
  uint16_t mStep = 0, kStep = 0;
  int32_t srcStride = 0;
  uint16_t dstStride = 0;
  bool ifTranspose = false;
  uint8_t sid = 0;);
HIVM_PARAMS(LoadData2dTransposeParams, 5,
  uint16_t startIndex = 0;
  uint8_t repeatTimes = 0;
  uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0;
  uint8_t addrMode = 0;);
HIVM_PARAMS(LoadData3DParamsV2Pro, 8,
  uint16_t channelSize = 0;
  bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false;
  bool fMatrixCtrl = false;
  uint64_t extConfig = 0, filterConfig = 0x010101010101;);
HIVM_PARAMS(LoadDataRepeatParam, 3,
  uint16_t repeatStride = 0;
  uint8_t repeatTime = 1, repeatMode = 0;);
HIVM_PARAMS(IsResetLoad3dConfig, 2, bool isSetFMatrix = true, isSetPadding = true;);
HIVM_PARAMS(FixpipeParamsV220, 5,
  uint16_t nSize = 0, mSize = 0, srcStride = 0;
  uint32_t dstStride = 0;
  bool reluEn = false;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
  uint8_t unitFlag = 0;
  bool isChannelSplit = false;);
HIVM_PARAMS(DataCopyCO12DstParams, 8,
  uint16_t nSize = 0, mSize = 0;
  uint32_t dstStride = 0;
  uint16_t srcStride = 0;
  QuantMode_t quantPre = NoQuant;
  uint8_t reluPre = 0;
  bool channelSplit = false, nz2ndEn = false;
  uint8_t unitFlag = 0, sid = 0, clipReluPre = 0, eltWiseOp = 0;);
// clang-format on

template <typename T>
struct LoadData3DParamsV2 {
  LoadData3DParamsV2() = default;
  LoadData3DParamsV2(const uint8_t pads[PAD_SIZE], uint16_t height, uint16_t width,
                     uint16_t channels, uint16_t k, uint16_t m, uint16_t kStart, uint16_t mStart,
                     uint8_t strideW, uint8_t strideH, uint8_t filterW, uint8_t filterH,
                     uint8_t dilationW, uint8_t dilationH, bool transposes, bool smallK, T padding,
                     bool isWide = false, bool isTall = false, bool usesRight = false)
      : padList{pads[0], pads[1], pads[2], pads[3]}, l1H(height), l1W(width), channelSize(channels),
        kExtension(k), mExtension(m), kStartPt(kStart), mStartPt(mStart), strideW(strideW),
        strideH(strideH), filterW(filterW), filterH(filterH), dilationFilterW(dilationW),
        dilationFilterH(dilationH), enTranspose(transposes), enSmallK(smallK), padValue(padding),
        filterSizeW(isWide), filterSizeH(isTall), fMatrixCtrl(usesRight) {}

  uint8_t padList[PAD_SIZE] = {};
  uint16_t l1H = 0, l1W = 0, channelSize = 0;
  uint16_t kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
  uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1;
  uint8_t dilationFilterW = 1, dilationFilterH = 1;
  bool enTranspose = false, enSmallK = false;
  T padValue = 0;
  bool filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
};

template <typename T>
struct InitConstValueParams {
  InitConstValueParams() = default;
  InitConstValueParams(uint16_t repeats, uint16_t blocks, uint16_t gap, T value)
      : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}
  InitConstValueParams(uint16_t repeats, T value) : repeatTimes(repeats), initValue(value) {}

  uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0;
  T initValue = 0;
};

struct MmadParams {
  MmadParams() = default;
  MmadParams(uint16_t m, uint16_t n, uint16_t k, uint8_t unitFlag, bool fromBias, bool fromZero)
      : m(m), n(n), k(k), unitFlag(unitFlag), cmatrixSource(fromBias), cmatrixInitVal(fromZero) {}
  MmadParams(uint16_t m, uint16_t n, uint16_t k, bool accumulates, int32_t, bool, bool, bool)
      : m(m), n(n), k(k), isBias(accumulates) {}

  uint16_t m = 0, n = 0, k = 0;
  uint8_t unitFlag = 0;
  bool cmatrixSource = false, cmatrixInitVal = true, isBias = false, kDirectionAlign = false;
  bool disableGemv = false;
  // These mean nothing on our chips.
  int32_t fmOffset = 0;
  bool enSsparse = false, enWinogradA = false, enWinogradB = false;
};

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR };
struct FixpipeConfig {
  CO2Layout format;
  bool isToUB = false;
};
inline constexpr FixpipeConfig CFG_NZ = {CO2Layout::NZ}, CFG_ROW_MAJOR = {CO2Layout::ROW_MAJOR};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG;

} // namespace AscendC

namespace hivm_api {
inline void refuseImageOn3510() {
  if (kIs3510)
    __hivm_give_up("LoadData of an image on dav-3510 needs the vendor's headers; use --toolkit");
}
} // namespace hivm_api

/// Issues `builtin##a##suffix` or `builtin##b##suffix`, for the L0 buffer that `dst` lies in.
#define HIVM_INTO_L0(builtin, suffix, ...)                                                         \
  (hivm_api::memoryOf(dst) == Hardware::L0A                                                        \
       ? builtin##a##suffix(hivm_api::inL0A(dst), __VA_ARGS__)                                     \
       : builtin##b##suffix(hivm_api::inL0B(dst), __VA_ARGS__))
#define HIVM_INTO_L0_BY_TYPE(builtin, ...)                                                         \
  if constexpr (std::is_same_v<T, int4b_t>)                                                        \
    HIVM_INTO_L0(builtin, _s4, __VA_ARGS__);                                                       \
  else                                                                                             \
    HIVM_INTO_L0(builtin, , __VA_ARGS__)

namespace AscendC {

template <typename T>
void LoadData(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LoadData2DParams &p) {
  if ASCEND_IS_AIC {
#if __NPU_ARCH__ == 3510
    // The fractals are a row of a window. Transposed together, they would make a column.
    for (int i = 0; i < (p.ifTranspose ? p.repeatTimes : 1); ++i)
      LoadData(dst[i * (p.dstGap + 1) * 16 * hivm_api::kPerBlock<T>], src,
               LoadData2DParamsV2(0, p.ifTranspose ? i : p.startIndex, 1,
                                  p.ifTranspose ? 1 : p.repeatTimes, p.srcStride, p.dstGap + 1,
                                  p.ifTranspose, p.sid));
#else
    HIVM_INTO_L0_BY_TYPE(load_cbuf_to_c, hivm_api::inL1(src), p.startIndex, p.repeatTimes,
                         p.srcStride, p.dstGap, p.sid, p.ifTranspose, false);
#endif
  }
}
template <typename T>
void LoadData(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const LoadData2DParams &p) {
  if ASCEND_IS_AIC {
    if (hivm_api::memoryOf(dst) == Hardware::L1)
      load_gm_to_cbuf(hivm_api::inL1(dst), src.GetPhyAddr(), p.startIndex, p.repeatTimes,
                      p.srcStride, p.dstGap, p.sid, p.addrMode);
    else
      HIVM_INTO_L0(load_gm_to_c, , src.GetPhyAddr(), p.startIndex, p.repeatTimes, p.srcStride,
                   p.dstGap, p.sid, false);
  }
}

/// Programs for both chips name this form without calling it on dav-2201.
template <typename T, typename Source>
void LoadData(const LocalTensor<T> &dst, const Source &src, const LoadData2DParamsV2 &p) {
  if ASCEND_IS_AIC {
#if __NPU_ARCH__ == 3510
    if constexpr (std::is_same_v<Source, GlobalTensor<T>>) {
      set_mte2_src_para(p.srcStride);
      load_gm_to_cbuf_2dv2(hivm_api::inL1(dst), src.GetPhyAddr(), p.mStartPosition,
                           p.kStartPosition, p.dstStride, p.mStep, p.kStep, p.sid, 0, 0);
    } else {
      HIVM_INTO_L0_BY_TYPE(load_cbuf_to_c, hivm_api::inL1(src), p.mStartPosition, p.kStartPosition,
                           p.mStep, p.kStep, p.srcStride, p.dstStride, p.ifTranspose);
    }
#else
    hivm_api::fail("bad-operand", "this chip has no LoadData with LoadData2DParamsV2");
#endif
  }
}

template <typename T>
void LoadDataWithTranspose(const LocalTensor<T> &dst, const LocalTensor<T> &src,
                           const LoadData2dTransposeParams &p) {
  using namespace hivm_api;
  if ASCEND_IS_AIC {
    if constexpr (std::is_same_v<T, int4b_t>)
      load_cbuf_to_cb_transpose_s4(inL0B(dst), inL1(src), p.startIndex, p.repeatTimes, p.srcStride,
                                   p.dstGap, false, p.dstFracGap);
    else
      HIVM_INTO_L0(load_cbuf_to_c, _transpose, inL1(src), p.startIndex, p.repeatTimes, p.srcStride,
                   p.dstGap, false, p.dstFracGap);
  }
}

template <typename T = int8_t, typename U = uint8_t>
void LoadDataWithSparse(const LocalTensor<T> &dst, const LocalTensor<T> &src,
                        const LocalTensor<U> &indices, const LoadData2DParams &p) {
  using namespace hivm_api;
  if ASCEND_IS_AIC
    load_cbuf_to_cb_sp(inL0B(dst),
                       (__cbuf__ T *)(uint64_t(inL1(src)) | uint64_t(inL1(indices)) << 32),
                       p.startIndex, p.repeatTimes);
}

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

inline void SetFmatrix(uint16_t height, uint16_t width, const uint8_t pads[PAD_SIZE],
                       FmatrixMode mode) {
  uint64_t image = width | uint64_t(height) << 16;
  for (int side = 0; side < PAD_SIZE; ++side)
    image |= uint64_t(pads[side]) << (32 + 8 * side);
  mode == FmatrixMode::FMATRIX_LEFT ? set_fmatrix(image) : set_fmatrix_b(image);
}
template <typename T>
void SetLoadDataPaddingValue(T value) {
  set_padding(uint64_t(hivm_api::toBits(value)) * (sizeof(T) == 1 ? 0x101 : 1));
}
inline void SetLoadDataBoundary(uint32_t bytes) { set_l1_3d_size(bytes); }
inline void SetLoadDataRepeat(const LoadDataRepeatParam &p) {
  set_l3d_rpt(p.repeatStride | uint64_t(p.repeatTime) << 16 | uint64_t(p.repeatMode) << 24);
}

/// The patches of an image become the rows of a matrix.
template <typename T, const IsResetLoad3dConfig &sets = IS_RESER_LOAD3D_DEFAULT_CONFIG>
void LoadData(const LocalTensor<T> &dst, const LocalTensor<T> &src,
              const LoadData3DParamsV2<T> &p) {
  if ASCEND_IS_AIC {
    if constexpr (sets.isSetFMatrix)
      SetFmatrix(p.l1H, p.l1W, p.padList, FmatrixMode::FMATRIX_LEFT);
    if constexpr (sets.isSetPadding)
      SetLoadDataPaddingValue(p.padValue);
    hivm_api::refuseImageOn3510();
    HIVM_INTO_L0_BY_TYPE(img2colv2_cbuf_to_c, hivm_api::inL1(src), p.kExtension, p.mExtension,
                         p.kStartPt, p.mStartPt, p.strideW, p.strideH, p.filterW, p.filterH,
                         p.dilationFilterW, p.dilationFilterH, p.filterSizeW, p.filterSizeH,
                         p.enTranspose, p.fMatrixCtrl, p.channelSize);
  }
}
template <typename T>
void LoadData(const LocalTensor<T> &dst, const LocalTensor<T> &src,
              const LoadData3DParamsV2Pro &p) {
  if ASCEND_IS_AIC {
    hivm_api::refuseImageOn3510();
    uint64_t sizes = p.extConfig, filter = p.filterConfig;
    HIVM_INTO_L0_BY_TYPE(img2colv2_cbuf_to_c, hivm_api::inL1(src), sizes, sizes >> 16, sizes >> 32,
                         sizes >> 48, filter, filter >> 8, filter >> 16, filter >> 24, filter >> 32,
                         filter >> 40, p.filterSizeW, p.filterSizeH, p.enTranspose, p.fMatrixCtrl,
                         p.channelSize);
  }
}

template <typename T>
void Fill(const LocalTensor<T> &dst, const InitConstValueParams<T> &p) {
  if ASCEND_IS_AIC {
    int64_t shape = p.repeatTimes | uint64_t(p.blockNum) << 16 | uint64_t(p.dstGap) << 32;
    if (hivm_api::memoryOf(dst) == Hardware::L1)
      create_cbuf_matrix(hivm_api::inL1(dst), shape, p.initValue);
    else
      HIVM_INTO_L0(create_c, _matrix, shape, p.initValue);
  }
}
template <typename T>
void InitConstValue(const LocalTensor<T> &dst, const InitConstValueParams<T> &p) {
  Fill(dst, p);
}

#undef HIVM_INTO_L0
#undef HIVM_INTO_L0_BY_TYPE

template <typename T, typename U, typename S>
void Mmad(const LocalTensor<T> &c, const LocalTensor<U> &a, const LocalTensor<S> &b,
          const MmadParams &p) {
  using namespace hivm_api;
  if ASCEND_IS_AIC {
    bool fromZero = p.cmatrixInitVal && !p.isBias;
    if constexpr (std::is_same_v<U, int4b_t>)
      mad_s4(inL0C(c), inL0A(a), inL0B(b), p.m, p.k, p.n, p.unitFlag, p.kDirectionAlign,
             p.cmatrixSource, fromZero);
    else
      mad(inL0C(c), inL0A(a), inL0B(b), p.m, p.k, p.n, p.unitFlag,
          kIs3510 ? p.disableGemv : p.kDirectionAlign, p.cmatrixSource, fromZero);
  }
}
template <typename T, typename U, typename S, typename V>
void Mmad(const LocalTensor<T> &c, const LocalTensor<U> &a, const LocalTensor<S> &b,
          const LocalTensor<V> &bias, const MmadParams &p) {
  using namespace hivm_api;
  if ASCEND_IS_AIC {
    bool fromTable = memoryOf(bias) == Hardware::BIAS;
    if constexpr (std::is_same_v<U, int4b_t>)
      mad_s4(inL0C(c), inL0A(a), inL0B(b), bias.GetPhyAddr(), p.m, p.k, p.n, p.unitFlag,
             p.kDirectionAlign, fromTable, p.cmatrixInitVal);
    else
      mad(inL0C(c), inL0A(a), inL0B(b), bias.GetPhyAddr(), p.m, p.k, p.n, p.unitFlag,
          kIs3510 ? p.disableGemv : p.kDirectionAlign, fromTable, p.cmatrixInitVal);
  }
}
template <typename T = int32_t, typename U = int8_t>
void MmadWithSparse(const LocalTensor<T> &c, const LocalTensor<U> &a, const LocalTensor<U> &b,
                    const MmadParams &p) {
  using namespace hivm_api;
  if ASCEND_IS_AIC
    mad_sp(inL0C(c), inL0A(a), inL0B(b), p.m, p.k, p.n, p.unitFlag, p.cmatrixSource,
           p.cmatrixInitVal);
}

enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };

inline void SetHF32Mode(bool on) { hivm_api::setControlBit(hivm_api::kHF32Bit, on); }
inline void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
inline void SetHF32TransMode(bool on) { hivm_api::setControlBit(hivm_api::kHF32RoundingBit, on); }
inline void SetHF32TransMode(HF32TransMode mode) {
  SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO);
}
inline void SetMMLayoutTransform(bool on) { hivm_api::setControlBit(hivm_api::kRowMajorBit, on); }
inline void SetMMRowMajor() { SetMMLayoutTransform(true); }
inline void SetMMColumnMajor() { SetMMLayoutTransform(false); }

inline void SetFixpipeNz2ndFlag(uint16_t count, uint16_t srcStride, uint16_t dstStride) {
  set_nd_para(hivm_api::packMatrices(count, srcStride, dstStride));
}
inline void SetFixpipePreQuantFlag(uint64_t scale) { set_quant_pre(scale); }

template <typename T>
void SetFixPipeConfig(const LocalTensor<T> &relu, const LocalTensor<T> &scales,
                      bool isUnitFlag = false) {
  if ASCEND_IS_AIC
    set_fpc(relu.GetPhyAddr() >> 6 | scales.GetPhyAddr() >> 7 << 8 | uint64_t(isUnitFlag) << 63);
}
template <typename T, bool isRelu = false>
void SetFixPipeConfig(const LocalTensor<T> &table, bool isUnitFlag = false) {
  SetFixPipeConfig(isRelu ? table : LocalTensor<T>(), isRelu ? LocalTensor<T>() : table,
                   isUnitFlag);
}

#if __NPU_ARCH__ == 3510
#define HIVM_OUT_OF_L0C(builtin, pointer)                                                          \
  builtin(pointer, hivm_api::inL0C(src), p.sid, p.nSize, p.mSize,                                  \
          p.dstStride *(p.nz2ndEn ? 1 : hivm_api::kPerBlock<T>), p.srcStride, 0, p.clipReluPre,    \
          p.unitFlag, p.quantPre, p.reluPre, p.channelSplit, p.nz2ndEn, NoConv, 0, false, false,   \
          p.eltWiseOp, false, false, false, false, false, false)
#else
#define HIVM_OUT_OF_L0C(builtin, pointer)                                                          \
  builtin(pointer, hivm_api::inL0C(src), p.sid, p.nSize, p.mSize, p.dstStride, p.srcStride,        \
          p.unitFlag, p.quantPre, p.reluPre, p.channelSplit, p.nz2ndEn)
#endif
template <typename T, typename U>
void DataCopy(const GlobalTensor<T> &dst, const LocalTensor<U> &src,
              const DataCopyCO12DstParams &p) {
  if ASCEND_IS_AIC
    HIVM_OUT_OF_L0C(copy_matrix_cc_to_gm, dst.GetPhyAddr());
}
template <typename T, typename U>
void DataCopy(const LocalTensor<T> &dst, const LocalTensor<U> &src,
              const DataCopyCO12DstParams &p) {
  if ASCEND_IS_AIC
    HIVM_OUT_OF_L0C(copy_matrix_cc_to_cbuf, hivm_api::inL1(dst));
}
#undef HIVM_OUT_OF_L0C

} // namespace AscendC

namespace hivm_api {

/// dav-3510 counts this stride in elements.
template <typename T>
uint32_t blocksBetweenColumns(const AscendC::FixpipeParamsV220 &p) {
  return p.dstStride / (kIs3510 ? kPerBlock<T> : 1);
}

/// Copies `columns` of L0C out. Into GM or on dav-3510, it first waits for FIX's earlier work.
template <typename Dst, typename U>
void copyOut(const Dst &dst, const AscendC::LocalTensor<U> &src,
             const AscendC::FixpipeParamsV220 &p, bool toRows, uint16_t columns) {
  constexpr bool kToGM = std::is_same_v<Dst, AscendC::GlobalTensor<typename Dst::PrimType>>;
  if (toRows)
    set_nd_para(packMatrices(p.ndNum, p.srcNdStride, p.dstNdStride));
  if (p.quantPre == DEQF16 || p.quantPre == QF322B8_PRE || p.quantPre == REQ8)
    set_quant_pre(p.deqScalar);
  if constexpr (kToGM || kIs3510)
    pipe_barrier(PIPE_FIX);
  uint32_t stride = toRows ? p.dstStride : blocksBetweenColumns<typename Dst::PrimType>(p);
  DataCopy(dst, src,
           AscendC::DataCopyCO12DstParams(columns, p.mSize, stride, p.srcStride, p.quantPre,
                                          p.reluEn, kToGM && p.isChannelSplit, toRows, p.unitFlag));
}

/// With a scale in L1 for each column. They go through the fixpipe's buffer, as many as it holds.
template <typename Dst, typename U>
void copyOutScaled(const Dst &dst, const AscendC::LocalTensor<U> &src,
                   const AscendC::LocalTensor<uint64_t> &scales,
                   const AscendC::FixpipeParamsV220 &p, bool toRows) {
  using T = typename Dst::PrimType;
  constexpr uint32_t kMostColumns = 256, kScalesPerBurst = kIs3510 ? 8 : 16;
  constexpr uint32_t kFractalWidth = sizeof(T) == 1 ? 32 : 16;
  for (uint32_t first = 0; first < p.nSize; first += kMostColumns) {
    uint32_t columns = AscendC::Std::min(kMostColumns, p.nSize - first);
    pipe_barrier(PIPE_FIX);
    copy_cbuf_to_fbuf((__fbuf__ uint64_t *)uint64_t(0), inL1(scales[first]), 1,
                      AscendC::DivCeil(columns, kScalesPerBurst), 0, 0);
    set_fpc(0);
    pipe_barrier(PIPE_FIX);
    copyOut(dst[toRows ? first : first / kFractalWidth * blocksBetweenColumns<T>(p) * kPerBlock<T>],
            src[first * p.srcStride], p, toRows, columns);
  }
}

} // namespace hivm_api

namespace AscendC {

#define HIVM_FIXPIPE(Destination, toRows)                                                          \
  template <typename T, typename U, const FixpipeConfig &config = CFG_ROW_MAJOR>                   \
  void Fixpipe(const Destination<T> &dst, const LocalTensor<U> &src, const FixpipeParamsV220 &p) { \
    if ASCEND_IS_AIC                                                                               \
      hivm_api::copyOut(dst, src, p, toRows, p.nSize);                                             \
  }                                                                                                \
  template <typename T, typename U, const FixpipeConfig &config = CFG_ROW_MAJOR>                   \
  void Fixpipe(const Destination<T> &dst, const LocalTensor<U> &src,                               \
               const LocalTensor<uint64_t> &scales, const FixpipeParamsV220 &p) {                  \
    if ASCEND_IS_AIC                                                                               \
      hivm_api::copyOutScaled(dst, src, scales, p, toRows);                                        \
  }
HIVM_FIXPIPE(GlobalTensor, config.format == CO2Layout::ROW_MAJOR)
HIVM_FIXPIPE(LocalTensor, false)
#undef HIVM_FIXPIPE

} // namespace AscendC
