// The compiler's vector types at this level's width, and the few operations that they lack.
//
// For kernel files only. These must call no inline function from outside their own namespace
// (std::min, say): the linker keeps one copy of it, which may be the AVX-512 one.
#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#define FACEKIT_INLINE inline __attribute__((always_inline))
#define FACEKIT_INLINE_LAMBDA __attribute__((always_inline))
#define FACEKIT_UNROLL _Pragma("GCC unroll 16")

namespace facekit::FACEKIT_LEVEL {

#if defined(__AVX512VNNI__)
#define FACEKIT_AVX512
constexpr int kVectorBytes = 64;
constexpr int kRegisters = 32;
#elif defined(__AVX2__)
#define FACEKIT_AVX2
constexpr int kVectorBytes = 32;
constexpr int kRegisters = 16;
#else
constexpr int kVectorBytes = 16;
constexpr int kRegisters = 16;
#endif

#if defined(__AVX512VNNI__) || defined(__AVXVNNI__)
#define FACEKIT_DOT4
constexpr bool kHasDot4 = true;  // add_dot4() is one instruction
#else
constexpr bool kHasDot4 = false;
#endif

constexpr int kLanes = kVectorBytes / 4;  // of 32 bits
constexpr int kBlocks = kVectorBytes / 16;  // of 16 bytes, within which bytes can be shuffled

using U8 = std::uint8_t __attribute__((vector_size(kVectorBytes)));
using I8 = std::int8_t __attribute__((vector_size(kVectorBytes)));
using I16 = std::int16_t __attribute__((vector_size(kVectorBytes)));
using U16 = std::uint16_t __attribute__((vector_size(kVectorBytes)));
using I32 = std::int32_t __attribute__((vector_size(kVectorBytes)));
using U32 = std::uint32_t __attribute__((vector_size(kVectorBytes)));
using F32 = float __attribute__((vector_size(kVectorBytes)));
using F64 = double __attribute__((vector_size(2 * kVectorBytes)));  // kLanes, in two registers
using HalfF64 = double __attribute__((vector_size(kVectorBytes)));
using HalfU16 = std::uint16_t __attribute__((vector_size(kVectorBytes / 2)));
// At most 32 bytes: an unaligned load of 64 always touches two cache lines.
using ShortU16 = std::uint16_t __attribute__((vector_size(kVectorBytes < 32 ? kVectorBytes : 32)));

template <class Value>
FACEKIT_INLINE Value load(const void* from) {
  Value value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class Value>
FACEKIT_INLINE void store(void* to, Value value) {
  std::memcpy(to, &value, sizeof value);
}

// Stops the compiler from putting off a sum's additions, and so running out of registers.
FACEKIT_INLINE void keep_in_register([[maybe_unused]] I32& values) {
#ifdef __SSE2__
  asm("" : "+x"(values));
#endif
}

// The same four bytes in every lane.
FACEKIT_INLINE U8 broadcast_quad(const void* from) { return U8(I32{} + load<std::int32_t>(from)); }

// Adds to each lane the dot product of its four unsigned bytes and four signed weights.
// Without VNNI, weights must lie within +-64, so that a pair of products fits 16 bits.
FACEKIT_INLINE I32 add_dot4(I32 sums, U8 bytes, U8 weights) {
#if defined(FACEKIT_AVX512)
  return I32(_mm512_dpbusd_epi32(__m512i(sums), __m512i(bytes), __m512i(weights)));
#elif defined(__AVXVNNI__)
  return I32(_mm256_dpbusd_avx_epi32(__m256i(sums), __m256i(bytes), __m256i(weights)));
#elif defined(FACEKIT_AVX2)
  const __m256i pairs = _mm256_maddubs_epi16(__m256i(bytes), __m256i(weights));
  return sums + I32(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
#else
  const I16 pairs = I16(U16(bytes) & 255) * (I16(U16(weights) << 8) >> 8) +
                    I16(U16(bytes) >> 8) * (I16(weights) >> 8);
  return sums + (I32(U32(pairs) << 16) >> 16) + (I32(pairs) >> 16);
#endif
}

#ifndef FACEKIT_AVX512
// Adds to each lane the dot product of its two pairs.
FACEKIT_INLINE I32 add_dot2(I32 sums, I16 a, I16 b) {
#if defined(FACEKIT_AVX2)
  return sums + I32(_mm256_madd_epi16(__m256i(a), __m256i(b)));
#elif defined(__SSE2__)
  return sums + I32(_mm_madd_epi16(__m128i(a), __m128i(b)));
#else
  const auto low = [](I16 pairs) { return I32(U32(pairs) << 16) >> 16; };
  return sums + low(a) * low(b) + (I32(a) >> 16) * (I32(b) >> 16);
#endif
}

// Bytes, one to each 16 bits.
FACEKIT_INLINE I16 load_words(const std::uint8_t* from) {
#if defined(FACEKIT_AVX2)
  return I16(_mm256_cvtepu8_epi16(load<__m128i>(from)));
#else
  using Bytes = std::uint8_t __attribute__((vector_size(2 * kLanes)));
  return __builtin_convertvector(load<Bytes>(from), I16);
#endif
}
#endif

// kLanes bytes, one to a lane.
FACEKIT_INLINE I32 load_widened(const std::uint8_t* from) {
#if defined(FACEKIT_AVX512)
  return I32(_mm512_maskz_cvtepu8_epi32(0xffff, load<__m128i>(from)));
#elif defined(FACEKIT_AVX2)
  return I32(_mm256_cvtepu8_epi32(_mm_loadu_si64(from)));
#else
  return I32{from[0], from[1], from[2], from[3]};
#endif
}

// kLanes pairs of bytes, one pair to a lane.
FACEKIT_INLINE U32 load_widened_pairs(const std::uint8_t* from) {
#if defined(FACEKIT_AVX512)
  return U32(_mm512_maskz_cvtepu16_epi32(0xffff, load<__m256i>(from)));
#elif defined(FACEKIT_AVX2)
  return U32(_mm256_cvtepu16_epi32(load<__m128i>(from)));
#else
  return __builtin_convertvector(load<HalfU16>(from), U32);
#endif
}

FACEKIT_INLINE void store_low_halves(std::uint16_t* to, U32 values) {
  store(to, __builtin_convertvector(values, HalfU16));
}

// Lanes kPart * kLanes and onward, read as signed.
template <int kPart>
FACEKIT_INLINE I32 sign_extended(ShortU16 values) {
#if defined(FACEKIT_AVX512)
  return I32(_mm512_maskz_cvtepi16_epi32(0xffff, __m256i(values)));
#elif defined(FACEKIT_AVX2)
  return I32(_mm256_cvtepi16_epi32(_mm256_extracti128_si256(__m256i(values), kPart)));
#else
  constexpr int k = 4 * kPart;
  return I32(__builtin_shufflevector(values, values, k, k, k + 1, k + 1, k + 2, k + 2, k + 3,
                                     k + 3)) >>
         16;
#endif
}

// Lane i holds from[indices[i]] in its low half, and the next value in its high half.
FACEKIT_INLINE U32 gather_pairs(const std::uint16_t* from, I32 indices) {
#if defined(FACEKIT_AVX512)
  return U32(_mm512_mask_i32gather_epi32(__m512i{}, 0xffff, __m512i(indices), from, 2));
#else
  U32 pairs;
  for (int lane = 0; lane < kLanes; ++lane) pairs[lane] = load<std::uint32_t>(from + indices[lane]);
  return pairs;
#endif
}

// Lane i holds table[indices[i]], for indices under 8.
FACEKIT_INLINE I32 look_up_8(const std::int32_t* table, I32 indices) {
#if defined(FACEKIT_AVX512)
  const __m512i entries = _mm512_maskz_loadu_epi32(0xff, table);
  return I32(_mm512_maskz_permutexvar_epi32(0xffff, __m512i(indices), entries));
#elif defined(FACEKIT_AVX2)
  return I32(_mm256_permutevar8x32_epi32(load<__m256i>(table), __m256i(indices)));
#else
  return I32{table[indices[0]], table[indices[1]], table[indices[2]], table[indices[3]]};
#endif
}

FACEKIT_INLINE I32 add_where(I32 mask, I32 sums, I32 values) {
#if defined(FACEKIT_AVX512)
  return mask ? sums + values : sums;
#else
  return sums + (mask & values);
#endif
}

FACEKIT_INLINE U8 count_where(I8 mask, U8 counts) {
#if defined(FACEKIT_AVX512)
  return mask ? counts + 1 : counts;
#else
  return counts - U8(mask);
#endif
}

// The upper 16 bits of each product.
FACEKIT_INLINE I16 high_product(I16 a, I16 b) {
#if defined(FACEKIT_AVX512)
  return I16(_mm512_mulhi_epi16(__m512i(a), __m512i(b)));
#elif defined(FACEKIT_AVX2)
  return I16(_mm256_mulhi_epi16(__m256i(a), __m256i(b)));
#elif defined(__SSE2__)
  return I16(_mm_mulhi_epi16(__m128i(a), __m128i(b)));
#else
  for (int lane = 0; lane < 2 * kLanes; ++lane) a[lane] = a[lane] * b[lane] >> 16;
  return a;
#endif
}

// Bit i is set where lane i of a comparison's result is true.
FACEKIT_INLINE unsigned lane_bits(I32 mask) {
#if defined(FACEKIT_AVX512)
  return _mm512_movepi32_mask(__m512i(mask));
#elif defined(FACEKIT_AVX2)
  return _mm256_movemask_ps(__m256(mask));
#elif defined(__SSE2__)
  return _mm_movemask_ps(__m128(mask));
#else
  return (mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8);
#endif
}

template <int kPlaces, int... kLane>
FACEKIT_INLINE U32 shifted_up(U32 values, std::integer_sequence<int, kLane...>) {
  return __builtin_shufflevector(U32{}, values, (kLanes - kPlaces + kLane)...);
}

// Each lane plus all those before it.
template <int kPlaces = 1>
FACEKIT_INLINE U32 running_sums(U32 values) {
  values += shifted_up<kPlaces>(values, std::make_integer_sequence<int, kLanes>{});
  if constexpr (2 * kPlaces < kLanes) return running_sums<2 * kPlaces>(values);
  return values;
}

template <int kHalf, class Vector, int... kLane>
FACEKIT_INLINE Vector zipped(Vector a, Vector b, std::integer_sequence<int, kLane...>) {
  constexpr int kCount = sizeof...(kLane);
  return __builtin_shufflevector(a, b, (kHalf * kCount / 2 + kLane / 2 + kLane % 2 * kCount)...);
}

// Reorders the values of kCount vectors to take one from each in turn. A square is transposed.
template <int kCount, class Vector>
FACEKIT_INLINE void interleave(Vector* vectors) {
  constexpr auto kEachLane =
      std::make_integer_sequence<int, sizeof(Vector) / sizeof(vectors[0][0])>{};
  FACEKIT_UNROLL
  for (int round = 0; round < __builtin_ctz(kCount); ++round) {
    Vector next[kCount];
    FACEKIT_UNROLL
    for (int i = 0; i < kCount / 2; ++i) {
      next[2 * i] = zipped<0>(vectors[i], vectors[i + kCount / 2], kEachLane);
      next[2 * i + 1] = zipped<1>(vectors[i], vectors[i + kCount / 2], kEachLane);
    }
    FACEKIT_UNROLL
    for (int i = 0; i < kCount; ++i) vectors[i] = next[i];
  }
}

// kLanes of them. The compiler keeps these in registers, where it may not keep an F64.
struct Doubles {
  HalfF64 low, high;
};

FACEKIT_INLINE Doubles as_doubles(I32 values) {
#if defined(FACEKIT_AVX512)
  return {
      _mm512_maskz_cvtepi32_pd(0xff, _mm512_maskz_extracti32x8_epi32(0xff, __m512i(values), 0)),
      _mm512_maskz_cvtepi32_pd(0xff, _mm512_maskz_extracti32x8_epi32(0xff, __m512i(values), 1))};
#elif defined(FACEKIT_AVX2)
  return {_mm256_cvtepi32_pd(_mm256_castsi256_si128(__m256i(values))),
          _mm256_cvtepi32_pd(_mm256_extracti128_si256(__m256i(values), 1))};
#else
  return {HalfF64{1.0 * values[0], 1.0 * values[1]}, HalfF64{1.0 * values[2], 1.0 * values[3]}};
#endif
}

template <int... kLane>
FACEKIT_INLINE F32 as_floats(Doubles values, std::integer_sequence<int, kLane...>) {
  using Half = float __attribute__((vector_size(kVectorBytes / 2)));
  return __builtin_shufflevector(__builtin_convertvector(values.low, Half),
                                 __builtin_convertvector(values.high, Half), kLane...);
}

FACEKIT_INLINE F32 as_floats(Doubles values) {
  return as_floats(values, std::make_integer_sequence<int, kLanes>{});
}

FACEKIT_INLINE F32 square_root(F32 values) {
  for (int lane = 0; lane < kLanes; ++lane) values[lane] = __builtin_sqrtf(values[lane]);
  return values;
}

// Each lane, clamped to 0..255, as one byte.
FACEKIT_INLINE void store_saturated(std::uint8_t* to, I32 values) {
#if defined(FACEKIT_AVX512)
  store(to, _mm512_maskz_cvtusepi32_epi8(0xffff, __m512i(values > 0 ? values : 0)));
#elif defined(FACEKIT_AVX2)
  const __m128i words = _mm_packs_epi32(_mm256_castsi256_si128(__m256i(values)),
                                        _mm256_extracti128_si256(__m256i(values), 1));
  _mm_storeu_si64(to, _mm_packus_epi16(words, words));
#else
  using Bytes = std::uint8_t __attribute__((vector_size(kLanes)));
  values = values > 0 ? values : 0;
  store(to, __builtin_convertvector(values < 255 ? values : 255, Bytes));
#endif
}

// Block b holds the 16 bytes at from + offsets[b].
FACEKIT_INLINE U8 gather_blocks(const std::uint8_t* from, const std::int32_t* offsets) {
#if defined(FACEKIT_AVX512)
  __m512i blocks = _mm512_castsi128_si512(load<__m128i>(from + offsets[0]));
  blocks = _mm512_inserti32x4(blocks, load<__m128i>(from + offsets[1]), 1);
  blocks = _mm512_inserti32x4(blocks, load<__m128i>(from + offsets[2]), 2);
  return U8(_mm512_inserti32x4(blocks, load<__m128i>(from + offsets[3]), 3));
#elif defined(FACEKIT_AVX2)
  return U8(_mm256_set_m128i(load<__m128i>(from + offsets[1]), load<__m128i>(from + offsets[0])));
#else
  return load<U8>(from + offsets[0]);
#endif
}

// Byte i becomes byte order[i] of its own block.
FACEKIT_INLINE U8 shuffle_in_blocks(U8 bytes, U8 order) {
#if defined(FACEKIT_AVX512)
  return U8(_mm512_shuffle_epi8(__m512i(bytes), __m512i(order)));
#elif defined(FACEKIT_AVX2)
  return U8(_mm256_shuffle_epi8(__m256i(bytes), __m256i(order)));
#elif defined(__clang__)
  U8 shuffled;
  for (int i = 0; i < 16; ++i) shuffled[i] = bytes[order[i]];
  return shuffled;
#else
  return __builtin_shuffle(bytes, order);
#endif
}

}  // namespace facekit::FACEKIT_LEVEL
