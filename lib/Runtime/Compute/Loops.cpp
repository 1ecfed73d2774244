// The innermost loops. CMake compiles this file once for each instruction set, with HIVM_LOOPS and
// Eigen's namespace renamed, so nothing here may leave code that the linker shares between files.

#include "Loops.h"

#include <Eigen/Core>
#include <cmath>
#include <cstring>
#include <type_traits>

using namespace hivm;
using namespace hivm::rt;

namespace {

template <typename T>
T get(const std::byte *memory, int64_t index) {
  T value;
  std::memcpy(static_cast<void *>(&value), memory + index * sizeof(T), sizeof(T));
  return value;
}

template <typename T>
void put(std::byte *memory, int64_t index, T value) {
  std::memcpy(memory + index * sizeof(T), &value, sizeof(T));
}

//===----------------------------------------------------------------------===//
// Elementwise arithmetic
//===----------------------------------------------------------------------===//

template <typename F, typename T>
constexpr unsigned kArity = std::is_invocable_v<F, T>      ? 1
                            : std::is_invocable_v<F, T, T> ? 2
                                                           : 3;

template <typename F, typename T>
void loop(std::byte *out, const std::byte *const *in, int64_t count) {
  constexpr unsigned arity = kArity<F, T>;
  const std::byte *a = in[0], *b = in[arity / 2], *c = in[arity - 1];
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) {
    if constexpr (arity == 1)
      put(out, i, T(F()(get<T>(a, i))));
    else if constexpr (arity == 2)
      put(out, i, T(F()(get<T>(a, i), get<T>(b, i))));
    else
      put(out, i, T(F()(get<T>(a, i), get<T>(b, i), get<T>(c, i))));
  }
}

/// Halves a line until one element is left. The last steps have constant lengths, and so no loops.
template <typename F>
void fold(std::byte *lines, int64_t count, int64_t length) {
  for (; count > 0; --count, lines += length * sizeof(float)) {
    int64_t left = length;
    for (; left > 1 && left != 16; left -= left / 2) {
      const std::byte *in[] = {lines, lines + (left - left / 2) * sizeof(float)};
      loop<F, float>(lines, in, left / 2);
    }
    if (left != 16)
      continue;
    float last[16];
    std::memcpy(last, lines, sizeof last);
#pragma unroll
    for (int half = 8; half > 0; half /= 2)
#pragma unroll
      for (int i = 0; i < half; ++i)
        last[i] = F()(last[i], last[half + i]);
    put(lines, 0, last[0]);
  }
}

/// Eigen's exp stops short of zero, so results below the smallest normal float are flushed here.
void exponential(std::byte *out, const std::byte *const *in, int64_t count) {
  static constexpr int kBlock = 64;
  auto block = [](std::byte *to, const std::byte *from) {
    constexpr float kLowest = -87.3365f;
    Eigen::Array<float, kBlock, 1> x, y;
    std::memcpy(x.data(), from, sizeof x);
    y = x.max(kLowest).exp();
#pragma omp simd
    for (int i = 0; i < kBlock; ++i)
      put(to, i, x.data()[i] >= kLowest ? y.data()[i] : x.data()[i] < 0 ? 0 : x.data()[i]);
  };
  size_t done = 0, bytes = count * sizeof(float);
  std::byte tail[kBlock * sizeof(float)];
  for (; done + sizeof tail <= bytes; done += sizeof tail)
    block(out + done, in[0] + done);
  if (done == bytes)
    return;
  std::memset(tail, 0, sizeof tail);
  std::memcpy(tail, in[0] + done, bytes - done);
  block(tail, tail);
  std::memcpy(out + done, tail, bytes - done);
}

// Lanes of garbage are routine, so no integer op may trap. Their results are arbitrary.
template <typename T>
T divide(T a, T b) {
  if constexpr (std::is_integral_v<T>)
    if (b == 0 || (std::is_signed_v<T> && b == T(-1)))
      return b == 0 ? T(-1) : -a;
  return a / b;
}

template <typename T>
T modulo(T a, T b) {
  if constexpr (std::is_integral_v<T>)
    return a - divide(a, b) * b;
  else
    return fmodf(a, b);
}

template <typename T>
T power(T base, T exponent) {
  if constexpr (std::is_integral_v<T>) {
    T result = 1;
    for (auto rest = uint64_t(exponent); rest; rest >>= 1, base *= base)
      result *= rest & 1 ? base : 1;
    return int64_t(exponent) >= 0 || result == 1 || result == T(-1) ? result : 0;
  } else {
    return powf(base, exponent);
  }
}

template <typename T>
T absolute(T a) {
  if constexpr (std::is_integral_v<T>)
    return a > 0 || std::is_unsigned_v<T> ? a : -a;
  else
    return fabsf(a);
}

template <sem::Function function, sem::Domain domain, typename F>
constexpr TypedLoops makeLoops(F) {
  using enum sem::Domain;
  if constexpr (function == sem::Function::Exp)
    return {exponential};
  else if constexpr (domain == Floats)
    return {loop<F, float>};
  else if constexpr (domain == Numbers)
    return {loop<F, float>, loop<F, int64_t>, loop<F, uint64_t>};
  else if constexpr (domain == Folding)
    return {loop<F, float>, loop<F, int64_t>, loop<F, uint64_t>, fold<F>};
  else
    return {nullptr, loop<F, int64_t>, loop<F, uint64_t>};
}

#define HIVM_PARAMETERS_1 auto a
#define HIVM_PARAMETERS_2 auto a, auto b
#define HIVM_PARAMETERS_3 auto a, auto b, auto c
constexpr TypedLoops kArithmetic[] = {
#define HIVM_ELEMENTWISE(function, op, operands, domain, rate, value)                              \
  makeLoops<sem::Function::function, sem::Domain::domain>(                                         \
      [](HIVM_PARAMETERS_##operands) { return value; }),
#include "hivm/Semantics/Elementwise.def"
};

//===----------------------------------------------------------------------===//
// Copies and conversions
//===----------------------------------------------------------------------===//

/// The rows of a fractal are too short for a loop: each is one or two vectors.
template <typename From, typename To, size_t Width>
void convertShortRows(PitchedRows out, PitchedRows in, int64_t rows) {
  for (; rows > 0; --rows, out.data += out.pitch, in.data += in.pitch) {
    // The hardware does not foresee rows that lie pages apart.
    __builtin_prefetch(in.data + 16 * in.pitch, 0, 2);
    // Copies tell the compiler that the two sides are apart.
    std::byte from[Width * sizeof(From)], to[Width * sizeof(To)];
    std::memcpy(from, in.data, sizeof from);
    if constexpr (std::is_same_v<From, To>) {
      std::memcpy(out.data, from, sizeof from);
    } else {
#pragma clang loop vectorize_width(Width) unroll(disable)
      for (size_t i = 0; i < Width; ++i)
        put(to, i, To(get<From>(from, i)));
      std::memcpy(out.data, to, sizeof to);
    }
  }
}

template <typename From, typename To>
void convertRows(PitchedRows out, PitchedRows in, int64_t rows, int64_t width) {
  if (width == 16)
    return convertShortRows<From, To, 16>(out, in, rows);
  if (width == 8)
    return convertShortRows<From, To, 8>(out, in, rows);
  for (; rows > 0; --rows, out.data += out.pitch, in.data += in.pitch) {
#pragma omp simd
    for (int64_t i = 0; i < width; ++i)
      put(out.data, i, To(get<From>(in.data, i)));
  }
}

template <typename To>
void unpackRows(PitchedRows out, PitchedRows in, int64_t rows, int64_t width) {
  for (; rows > 0; --rows, out.data += out.pitch, in.data += in.pitch)
    for (int64_t byte = 0; byte < width / 8; ++byte) {
      auto bits = unsigned(in.data[byte]);
#pragma omp simd
      for (unsigned bit = 0; bit < 8; ++bit)
        put(out.data, byte * 8 + bit, To(bits & 1u << bit ? 1 : 0));
    }
}

template <typename From>
void packRows(PitchedRows out, PitchedRows in, int64_t rows, int64_t width) {
  constexpr int64_t kBlock = 256;
  for (; rows > 0; --rows, out.data += out.pitch, in.data += in.pitch)
    for (int64_t done = 0; done < width; done += kBlock) {
      int64_t count = width - done < kBlock ? width - done : kBlock;
      std::byte flags[kBlock];
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) {
        From value = get<From>(in.data, done + i);
        flags[i] = std::byte(std::is_integral_v<From> ? int64_t(value) & 1 : value != 0);
      }
      // The product gathers the low bits of eight bytes in its top byte.
      for (int64_t i = 0; i < count / 8; ++i)
        out.data[done / 8 + i] = std::byte(get<uint64_t>(flags, i) * 0x0102040810204080 >> 56);
    }
}

constexpr unsigned pair(ElementType from, ElementType to) {
  return unsigned(from) * kNumElementTypes + unsigned(to);
}

Converter converter(ElementType from, ElementType to) {
  using enum ElementType;
  if (to >= U8 && to <= U64 && !isFloat(from))
    to = ElementType(unsigned(to) - 4);
  if (from == U64 && !isFloat(to))
    from = I64;
  if (from == to || (!isFloat(from) && !isFloat(to) && bitWidth(from) == bitWidth(to))) {
    unsigned width = bitWidth(to);
    return width == 8    ? convertRows<uint8_t, uint8_t>
           : width == 16 ? convertRows<uint16_t, uint16_t>
           : width == 32 ? convertRows<uint32_t, uint32_t>
           : width == 64 ? convertRows<uint64_t, uint64_t>
                         : nullptr;
  }
  static constexpr struct {
    unsigned types;
    Converter convert;
  } converters[] = {
      {pair(F16, F32), convertRows<_Float16, float>},
      {pair(F32, F16), convertRows<float, _Float16>},
      {pair(BF16, F32), convertRows<Eigen::bfloat16, float>},
      {pair(F32, BF16), convertRows<float, Eigen::bfloat16>},
      {pair(I1, F32), unpackRows<float>},
      {pair(F32, I1), packRows<float>},
      {pair(I32, I64), convertRows<int32_t, int64_t>},
      {pair(I64, I32), convertRows<int64_t, int32_t>},
      {pair(I1, I64), unpackRows<int64_t>},
      {pair(I64, I1), packRows<int64_t>},
      {pair(U8, I64), convertRows<uint8_t, int64_t>},
      {pair(I8, I64), convertRows<int8_t, int64_t>},
      {pair(I64, I8), convertRows<int64_t, int8_t>},
      {pair(U16, I64), convertRows<uint16_t, int64_t>},
      {pair(I16, I64), convertRows<int16_t, int64_t>},
      {pair(I64, I16), convertRows<int64_t, int16_t>},
      {pair(U32, I64), convertRows<uint32_t, int64_t>},
      {pair(I8, F32), convertRows<int8_t, float>},
      {pair(I32, F32), convertRows<int32_t, float>},
  };
  for (const auto &entry : converters)
    if (entry.types == pair(from, to))
      return entry.convert;
  return nullptr;
}

template <typename T>
void fillRows(PitchedRows out, PitchedRows in, int64_t rows, int64_t width) {
  for (; rows > 0; --rows, out.data += out.pitch, in.data += in.pitch) {
    T value = get<T>(in.data, 0);
    for (int64_t i = 0; i < width; ++i)
      put(out.data, i, value);
  }
}

void fill(PitchedRows out, PitchedRows in, int64_t rows, int64_t width, unsigned bytes) {
  (bytes == 1   ? fillRows<uint8_t>
   : bytes == 2 ? fillRows<uint16_t>
   : bytes == 4 ? fillRows<uint32_t>
                : fillRows<uint64_t>)(out, in, rows, width);
}

//===----------------------------------------------------------------------===//
// Matrix products
//===----------------------------------------------------------------------===//

void multiply(float *c, Factor a, Factor b, int64_t m, int64_t k, int64_t n) {
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Map = Eigen::Map<const Matrix, Eigen::Unaligned, Eigen::OuterStride<>>;
  auto oriented = [](Factor factor, int64_t rows, int64_t columns, auto use) {
    if (factor.transposed)
      use(Map(factor.data, columns, rows, factor.pitch).transpose());
    else
      use(Map(factor.data, rows, columns, factor.pitch));
  };
  oriented(a, m, k, [&](const auto &left) {
    oriented(b, k, n,
             [&](const auto &right) { Eigen::Map<Matrix>(c, m, n).noalias() += left * right; });
  });
}

} // namespace

namespace hivm::rt {
extern constinit const Loops HIVM_LOOPS = {kArithmetic, converter, fill, multiply};
} // namespace hivm::rt
