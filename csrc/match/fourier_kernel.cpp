// Correlation by FFT, in doubles, so that the results round to the exact whole numbers.
//
// A tile is stored as strips one vector wide, which fit the first cache. Every lane runs its own
// transform down the strip, so no butterfly shuffles; a transposition turns columns into rows.
// The spectrum stays in bit-reversed order, which a product does not mind. The template is real,
// so a second tile travels free as the imaginary part.
#include "match/products_kernel.hpp"
#include "simd/vector.hpp"

namespace facekit::FACEKIT_LEVEL {
namespace {

constexpr int kStripWidth = kLanes / 2;

struct Complex {
  HalfF64 re, im;

  FACEKIT_INLINE Complex operator+(const Complex& b) const { return {re + b.re, im + b.im}; }
  FACEKIT_INLINE Complex operator-(const Complex& b) const { return {re - b.re, im - b.im}; }
  template <class Factor>
  FACEKIT_INLINE Complex times(Factor b_re, Factor b_im) const {
    return {re * b_re - im * b_im, re * b_im + im * b_re};
  }
};

// Two radix-2 steps on each run of `length`.
template <bool kInverse>
void radix_4(Complex* strip, int count, int length, const Fourier& fourier) {
  const int quarter = length / 4;
  const int root_step =
      2 * (fourier.width > fourier.height ? fourier.width : fourier.height) / length;
  for (int j = 0; j < quarter; ++j) {
    const auto turned = [&](const Complex& value, int power) FACEKIT_INLINE_LAMBDA {
      const double* root = fourier.roots + power * j * root_step;
      return j == 0 ? value : value.times(root[0], kInverse ? -root[1] : root[1]);
    };
    for (Complex* at = strip + j; at < strip + count; at += length) {
      Complex &a = at[0], &b = at[quarter], &c = at[2 * quarter], &d = at[3 * quarter];
      if constexpr (kInverse) {
        const Complex u = turned(b, 2), v = turned(c, 1), w = turned(d, 3);
        const Complex sum = a + u, difference = a - u, other = v + w;
        const Complex across{w.im - v.im, v.re - w.re};
        a = sum + other, b = difference + across, c = sum - other, d = difference - across;
      } else {
        const Complex sum = a + c, difference = a - c, other = b + d;
        const Complex across{b.im - d.im, d.re - b.re};
        a = sum + other, b = turned(sum - other, 2);
        c = turned(difference + across, 1), d = turned(difference - across, 3);
      }
    }
  }
}

void radix_2(Complex* strip, int count) {
  for (Complex* at = strip; at < strip + count; at += 2) {
    const Complex a = at[0], b = at[1];
    at[0] = a + b, at[1] = a - b;
  }
}

void forward(Complex* strip, int count, const Fourier& fourier) {
  int length = count;
  for (; length >= 4; length /= 4) radix_4<false>(strip, count, length, fourier);
  if (length == 2) radix_2(strip, count);
}

void inverse(Complex* strip, int count, const Fourier& fourier) {
  const bool odd_power = __builtin_ctz(count) % 2;
  if (odd_power) radix_2(strip, count);
  for (int length = odd_power ? 8 : 4; length <= count; length *= 4) {
    radix_4<true>(strip, count, length, fourier);
  }
}

// Deals a strip out to the crossing strips, which are `crossing_length` apart.
void transpose(const Complex* strip, int count, Complex* crossing, int crossing_length) {
  for (int first = 0; first < count; first += kStripWidth, crossing += crossing_length) {
    HalfF64 re[kStripWidth], im[kStripWidth];
    FACEKIT_UNROLL
    for (int i = 0; i < kStripWidth; ++i) re[i] = strip[first + i].re, im[i] = strip[first + i].im;
    interleave<kStripWidth>(re);
    interleave<kStripWidth>(im);
    FACEKIT_UNROLL
    for (int i = 0; i < kStripWidth; ++i) crossing[i] = {re[i], im[i]};
  }
}

// Leaves `by_rows` transformed one way only. `imaginary` may be null.
void transform_columns(const std::uint8_t* real, const std::uint8_t* imaginary,
                       const Fourier& fourier) {
  const int width = fourier.width, height = fourier.height;
  auto* strips = reinterpret_cast<Complex*>(fourier.by_columns);
  for (int x = 0; x < width; x += kLanes) {
    for (int y = 0; y < height; ++y) {
      const Doubles re = as_doubles(load_widened(real + y * width + x));
      const Doubles im = as_doubles(imaginary ? load_widened(imaginary + y * width + x) : I32{});
      strips[y] = {re.low, im.low};
      strips[height + y] = {re.high, im.high};
    }
    for (int half = 0; half < 2; ++half) {
      forward(strips + half * height, height, fourier);
      transpose(strips + half * height, height,
                reinterpret_cast<Complex*>(fourier.by_rows) + x + half * kStripWidth, width);
    }
  }
}

}  // namespace

void transform_template(const std::uint8_t* pixels, const Fourier& fourier) {
  transform_columns(pixels, nullptr, fourier);
  auto* strip = reinterpret_cast<Complex*>(fourier.by_rows);
  for (int y = 0; y < fourier.height; y += kStripWidth, strip += fourier.width) {
    forward(strip, fourier.width, fourier);
  }
}

void multiply_by_fourier(const std::uint8_t* pixels, const double* spectrum, const Fourier& fourier,
                         double* products) {
  const int width = fourier.width, height = fourier.height, area = width * height;
  transform_columns(pixels, pixels + area, fourier);

  auto* strip = reinterpret_cast<Complex*>(fourier.by_rows);
  auto* columns = reinterpret_cast<Complex*>(fourier.by_columns);
  const auto* factor = reinterpret_cast<const Complex*>(spectrum);
  for (int y = 0; y < height; y += kStripWidth, strip += width, factor += width) {
    forward(strip, width, fourier);
    for (int x = 0; x < width; ++x) strip[x] = strip[x].times(factor[x].re, -factor[x].im);
    inverse(strip, width, fourier);
    transpose(strip, width, columns + y, height);
  }

  const auto whole = [share = 1.0 / area](HalfF64 value)
                         FACEKIT_INLINE_LAMBDA { return value * share + 0x1.8p52 - 0x1.8p52; };
  for (int x = 0; x < width; x += kStripWidth, columns += height) {
    inverse(columns, height, fourier);
    for (int y = 0; y < height; ++y) {
      store(products + y * width + x, whole(columns[y].re));
      store(products + area + y * width + x, whole(columns[y].im));
    }
  }
}

}  // namespace facekit::FACEKIT_LEVEL
