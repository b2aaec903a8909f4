// Runs a cascade over one tile (see tile.hpp), a stage at a time.
//
// Before each stage the survivors are covered with runs: kLanes windows in a row, starting at a
// survivor. Survivors come in clumps, so runs stay full enough to beat gathering single windows.
#include "detect/cascade/tile.hpp"
#include "simd/vector.hpp"

namespace facekit::FACEKIT_LEVEL {
namespace {

// Runs that go through a stage together, sharing the loads of its offsets and constants.
constexpr int kRunsAtOnce = 4;
constexpr std::uint64_t kRunBits = (1 << kLanes) - 1;

struct Run {
  std::int16_t row;
  std::int16_t column;
};

// What a feature needs to know of a run.
struct Windows {
  const char* integral;
  F32 contrast_factors;

  FACEKIT_INLINE U32 at(std::ptrdiff_t offset) const { return load<U32>(integral + offset); }
  FACEKIT_INLINE U32 edge(const std::int32_t* corners) const {
    return at(corners[0]) - at(corners[1]);
  }
  FACEKIT_INLINE U32 sum(const std::int32_t* corners) const {
    return edge(corners) + edge(corners + 2);
  }
};

FACEKIT_INLINE F32 weighted(U32 sum, float weight) {
  return __builtin_convertvector(I32(sum), F32) * weight;
}

// Each `decide` calls choose(run, mask) with the lanes that go left.
template <int kRuns, class Choose>
FACEKIT_INLINE void decide(const HaarTest& test, const Windows (&runs)[kRuns], Choose choose) {
  const auto& [first, second, third] = test.corners;
  F32 values[kRuns];
  if (test.shape == HaarTest::two_sharing_an_edge) {
    FACEKIT_UNROLL
    for (int i = 0; i < kRuns; ++i) {
      const U32 shared = runs[i].edge(first);
      values[i] = weighted(shared + runs[i].edge(first + 2), test.weights[0]) +
                  weighted(shared + runs[i].edge(second + 2), test.weights[1]);
    }
  } else {
    FACEKIT_UNROLL
    for (int i = 0; i < kRuns; ++i) {
      values[i] = weighted(runs[i].sum(first), test.weights[0]) +
                  weighted(runs[i].sum(second), test.weights[1]);
    }
    if (test.shape == HaarTest::three) {
      FACEKIT_UNROLL
      for (int i = 0; i < kRuns; ++i) values[i] += weighted(runs[i].sum(third), test.weights[2]);
    }
  }
  FACEKIT_UNROLL
  for (int i = 0; i < kRuns; ++i) choose(i, values[i] * runs[i].contrast_factors < test.threshold);
}

template <int kRuns, class Choose>
FACEKIT_INLINE void decide(const LbpTest& test, const Windows (&runs)[kRuns], Choose choose) {
  FACEKIT_UNROLL
  for (int i = 0; i < kRuns; ++i) {
    I32 cells[3][3];
    U32 above[3];
    FACEKIT_UNROLL
    for (int y = 0; y < 4; ++y) {
      const Windows line{runs[i].integral + test.rows[y], {}};
      FACEKIT_UNROLL
      for (int x = 0; x < 3; ++x) {
        const U32 strip = line.at(test.columns[x + 1]) - line.at(test.columns[x]);
        if (y > 0) cells[y - 1][x] = I32(strip - above[x]);
        above[x] = strip;
      }
    }
    const auto with = [&](I32 code, I32 cell, int bit) {
      return cell >= cells[1][1] ? code | bit : code;
    };
    const I32 word = with(with(with(I32{}, cells[0][0], 4), cells[0][1], 2), cells[0][2], 1);
    I32 bit = with(with(I32{}, cells[1][2], 16), cells[2][2], 8);
    bit = with(with(with(bit, cells[2][1], 4), cells[2][0], 2), cells[1][0], 1);
    choose(i, (look_up_8(test.left_codes, word) >> bit & 1) != 0);
  }
}

// The two ways to add a stage's leaves.
struct FixedSum {
  using Leaves = I32;
  I32 sums{};
  static FACEKIT_INLINE I32 leaf(const Branch& branch, int side) {
    return I32{} + branch.fixed_leaves[side];
  }
  FACEKIT_INLINE void add(I32 leaves) { sums += leaves; }
};

struct ExactSum {
  using Leaves = F32;
  double sums[kLanes]{};
  static FACEKIT_INLINE F32 leaf(const Branch& branch, int side) {
    return F32{} + branch.leaves[side];
  }
  FACEKIT_INLINE void add(F32 leaves) {
    for (int lane = 0; lane < kLanes; ++lane) sums[lane] += leaves[lane];
  }
};

template <class Test>
class TileScanner {
 public:
  TileScanner(const TileProgram& program, const Test* tests, const Tile& tile)
      : program_(program), tests_(tests), tile_(tile) {}

  int scan(TileHit* hits) {
    std::uint64_t tested[kTileRows];
    for (int row = 0; row < tile_.rows; ++row) {
      const std::uint64_t inside = ~std::uint64_t{0} >> (kTileColumns - tile_.columns);
      alive_[row] = tested[row] = program_.haar_tests ? inside & with_contrast(row) : inside;
      live_rows_[live_row_count_++] = row;
    }
    cover_survivors();
    apply(program_.stages[0]);
    for (int row = 0; row < tile_.rows; ++row) {
      alive_[row] &= ~skipped(tested[row] & ~alive_[row], tile_.skips_first[row]);
    }
    for (int stage = 1; cover_survivors() && stage < program_.stage_count; ++stage) {
      apply(program_.stages[stage]);
    }
    return report(hits);
  }

 private:
  FACEKIT_INLINE const char* integral_at(int row, int column) const {
    const TileLayout& layout = program_.layout;
    return reinterpret_cast<const char*>(tile_.integrals + layout.plane +
                                         row * layout.step * layout.stride + column);
  }

  FACEKIT_INLINE Windows windows_of(Run run) const {
    return {integral_at(run.row, run.column),
            load<F32>(tile_.contrast_factors + run.row * kTileColumns + run.column)};
  }

  // Stores the row's contrast factors, and returns the windows whose deviation exceeds 10 levels.
  std::uint64_t with_contrast(int row) const {
    const double area = program_.inner_area;
    std::uint64_t enough = 0;
    for (int column = 0; column < tile_.columns; column += kLanes) {
      const Windows pixels{integral_at(row, column), {}};
      const Windows squares{pixels.integral - program_.layout.plane * sizeof(std::uint32_t), {}};
      const F64 sum = __builtin_convertvector(I32(pixels.sum(program_.inner_corners)), F64);
      const F64 spread = area * __builtin_convertvector(squares.sum(program_.inner_corners), F64) - sum * sum;
      F64 root;
      for (int lane = 0; lane < kLanes; ++lane) root[lane] = __builtin_sqrt(spread[lane]);
      // No spread gives an infinity or a NaN here, and either fails the comparison.
      const F32 factors = __builtin_convertvector(1 / root, F32);
      store(tile_.contrast_factors + row * kTileColumns + column, factors);
      enough |= std::uint64_t{lane_bits(factors < program_.flat_factor)} << column;
    }
    return enough;
  }

  // OpenCV skips the window after one that fails the first stage, so in a stretch of failures
  // every other one is never tried. A carry runs through the stretches that start at odd places.
  static std::uint64_t skipped(std::uint64_t failed, bool& skips_first) {
    constexpr std::uint64_t kEven = 0x5555'5555'5555'5555;
    failed &= ~std::uint64_t{skips_first};
    const std::uint64_t follows_failure = failed << 1 | skips_first;
    const std::uint64_t odd_starts = failed & ~kEven & ~follows_failure;
    std::uint64_t even_stretches;
    skips_first = __builtin_add_overflow(odd_starts, failed, &even_stretches);
    return (kEven ^ even_stretches << 1) & follows_failure;
  }

  bool cover_survivors() {
    int kept = 0;
    run_count_ = 0;
    for (int i = 0; i < live_row_count_; ++i) {
      const std::int16_t row = live_rows_[i];
      live_rows_[kept] = row;
      kept += alive_[row] != 0;
      for (std::uint64_t uncovered = alive_[row]; uncovered;) {
        const std::int16_t column = __builtin_ctzll(uncovered);
        runs_[run_count_++] = {row, column};
        uncovered &= ~(kRunBits << column);
      }
    }
    live_row_count_ = kept;
    return run_count_ > 0;
  }

  void apply(const Stage& stage) {
    int done = 0;
    for (; done + kRunsAtOnce <= run_count_; done += kRunsAtOnce) {
      apply_to<kRunsAtOnce>(stage, runs_ + done);
    }
    for (; done < run_count_; ++done) apply_to<1>(stage, runs_ + done);
  }

  template <int kRuns>
  FACEKIT_INLINE void apply_to(const Stage& stage, const Run* runs) {
    FixedSum totals[kRuns];
    add_trees(stage, runs, totals);
    FACEKIT_UNROLL
    for (int i = 0; i < kRuns; ++i) {
      std::uint64_t failed = lane_bits(totals[i].sums < stage.surely_passes_from);
      const std::uint64_t close = failed ^ lane_bits(totals[i].sums < stage.surely_fails_below);
      std::uint64_t& alive = alive_[runs[i].row];
      if (close << runs[i].column & alive) [[unlikely]] {
        failed = exact_failures(stage, runs[i]);
      }
      alive &= ~(failed << runs[i].column);
    }
  }

  template <int kRuns, class Sum>
  FACEKIT_INLINE void add_trees(const Stage& stage, const Run* runs, Sum (&totals)[kRuns]) const {
    using Leaves = typename Sum::Leaves;
    Windows windows[kRuns];
    FACEKIT_UNROLL
    for (int i = 0; i < kRuns; ++i) windows[i] = windows_of(runs[i]);
    Leaves of_slot[kMostTreeNodes][kRuns];
    const Test* test = tests_ + stage.first_node;
    const Branch* end = program_.branches + stage.end_node;
    for (const Branch* branch = program_.branches + stage.first_node; branch < end; ++branch) {
      const Leaves left = Sum::leaf(*branch, 0);
      const Leaves right = Sum::leaf(*branch, 1);
      if (program_.only_stumps) {
        decide(*test++, windows, [&](int i, I32 goes_left) { totals[i].add(goes_left ? left : right); });
        continue;
      }
      const Branch node = *branch;
      decide(*test++, windows, [&](int i, I32 goes_left) {
        const Leaves chosen = goes_left ? (node.children[0] ? of_slot[node.children[0]][i] : left)
                                        : (node.children[1] ? of_slot[node.children[1]][i] : right);
        if (node.slot == 0) {
          totals[i].add(chosen);
        } else {
          of_slot[node.slot][i] = chosen;
        }
      });
    }
  }

  __attribute__((noinline)) ExactSum exact_sum(const Stage& stage, Run run) const {
    ExactSum totals[1];
    add_trees(stage, &run, totals);
    return totals[0];
  }

  std::uint64_t exact_failures(const Stage& stage, Run run) const {
    const ExactSum total = exact_sum(stage, run);
    std::uint64_t failed = 0;
    for (int lane = 0; lane < kLanes; ++lane) failed |= (total.sums[lane] < stage.threshold) << lane;
    return failed;
  }

  int report(TileHit* hits) const {
    int count = 0;
    for (const Run* run = runs_; run < runs_ + run_count_; ++run) {
      const ExactSum total = exact_sum(program_.stages[program_.stage_count - 1], *run);
      for (auto lanes = alive_[run->row] >> run->column & kRunBits; lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctzll(lanes);
        hits[count++] = {run->column + lane, run->row, total.sums[lane]};
      }
    }
    return count;
  }

  const TileProgram program_;
  const Test* tests_;
  const Tile tile_;
  std::uint64_t alive_[kTileRows];
  std::int16_t live_rows_[kTileRows];
  int live_row_count_ = 0;
  Run runs_[kTileRows * kTileColumns / kLanes];
  int run_count_ = 0;
};

}  // namespace

int scan_tile(const TileProgram& program, const Tile& tile, TileHit* hits) {
  return program.haar_tests ? TileScanner(program, program.haar_tests, tile).scan(hits)
                            : TileScanner(program, program.lbp_tests, tile).scan(hits);
}

}  // namespace facekit::FACEKIT_LEVEL
