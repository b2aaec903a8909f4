// Runs a cascade over one tile (see tile.hpp), a stage at a time.
//
// Before each stage the survivors are covered with runs: up to 16 windows in a row, starting at a
// survivor. Survivors come in clumps, so a run serves several with loads that need no gather.
#include "detect/cascade/feature_kernel.hpp"

namespace facekit::FACEKIT_LEVEL {
namespace {

// Of the runs that go through a stage together, sharing the loads of its offsets and constants.
constexpr int kVectorsAtOnce = 4;

struct Run {
  std::int16_t row;
  std::int16_t column;
};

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
  static constexpr int kParts = kVectorsPerRun<Test>;
  static constexpr int kRunLength = kParts * kLanes;
  static constexpr std::uint64_t kRunBits = (1 << kRunLength) - 1;

  FACEKIT_INLINE Windows windows_at(int row, int column) const {
    const TileLayout& layout = program_.layout;
    const int entry = row * layout.step * layout.stride + column;
    return {{tile_.integrals + layout.plane + entry},
            {tile_.narrow_integrals + entry},
            load<F32>(tile_.contrast_factors + row * kTileColumns + column)};
  }

  // Stores the row's contrast factors, and returns the windows whose deviation exceeds 10 levels.
  std::uint64_t with_contrast(int row) const {
    const double area = program_.inner_area;
    std::uint64_t enough = 0;
    for (int column = 0; column < tile_.columns; column += kLanes) {
      const WideCorners pixels = windows_at(row, column).wide;
      const WideCorners squares{pixels.origin - program_.layout.plane};
      const F64 sum = __builtin_convertvector(I32(pixels.sum(program_.inner_corners)), F64);
      const F64 spread =
          area * __builtin_convertvector(squares.sum(program_.inner_corners), F64) - sum * sum;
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
    program_.only_stumps ? apply<true>(stage) : apply<false>(stage);
  }

  template <bool kStumps>
  __attribute__((noinline)) void apply(const Stage& stage) {
    constexpr int kRuns = kVectorsAtOnce / kParts;
    int done = 0;
    for (; done + kRuns <= run_count_; done += kRuns) apply_to<kStumps, kRuns>(stage, runs_ + done);
    for (; done < run_count_; ++done) apply_to<kStumps, 1>(stage, runs_ + done);
  }

  template <bool kStumps, int kRuns>
  FACEKIT_INLINE void apply_to(const Stage& stage, const Run* runs) {
    FixedSum totals[kRuns * kParts];
    add_trees<kStumps>(stage, runs, totals);
    FACEKIT_UNROLL
    for (int i = 0; i < kRuns * kParts; ++i) {
      const Run run = runs[i / kParts];
      const int column = run.column + i % kParts * kLanes;
      if (column >= kTileColumns) continue;
      std::uint64_t failed = lane_bits(totals[i].sums < stage.surely_passes_from);
      const std::uint64_t close = failed ^ lane_bits(totals[i].sums < stage.surely_fails_below);
      if (close << column & alive_[run.row]) [[unlikely]] {
        failed = exact_failures(stage, run, i % kParts);
      }
      alive_[run.row] &= ~(failed << column);
    }
  }

  template <bool kStumps, int kVectors, class Sum>
  FACEKIT_INLINE void add_trees(const Stage& stage, const Run* runs,
                                Sum (&totals)[kVectors]) const {
    using Leaves = typename Sum::Leaves;
    Windows windows[kVectors];
    FACEKIT_UNROLL
    for (int i = 0; i < kVectors; ++i) {
      windows[i] = windows_at(runs[i / kParts].row, runs[i / kParts].column + i % kParts * kLanes);
    }
    Leaves of_slot[kStumps ? 1 : kMostTreeNodes][kVectors];
    const Test* test = tests_ + stage.first_node;
    const Branch* end = program_.branches + stage.end_node;
    for (const Branch* branch = program_.branches + stage.first_node; branch < end; ++branch) {
      const Leaves left = Sum::leaf(*branch, 0);
      if constexpr (kStumps) {
        decide(*test++, windows, [&](int i, I32 goes_left) FACEKIT_INLINE_LAMBDA {
          totals[i].sums = add_where(goes_left, totals[i].sums, left);
        });
      } else {
        const Leaves right = Sum::leaf(*branch, 1);
        const auto [left_slot, right_slot] = branch->children;
        const int slot = branch->slot;
        decide(*test++, windows, [&](int i, I32 goes_left) FACEKIT_INLINE_LAMBDA {
          const Leaves if_left = left_slot ? of_slot[left_slot][i] : left;
          const Leaves if_right = right_slot ? of_slot[right_slot][i] : right;
          of_slot[slot][i] = goes_left ? if_left : if_right;
        });
        if (slot != 0) continue;
        FACEKIT_UNROLL
        for (int i = 0; i < kVectors; ++i) totals[i].add(of_slot[0][i]);
      }
    }
  }

  __attribute__((noinline)) void add_exactly(const Stage& stage, Run run,
                                             ExactSum (&totals)[kParts]) const {
    add_trees<false>(stage, &run, totals);
  }

  std::uint64_t exact_failures(const Stage& stage, Run run, int part) const {
    ExactSum totals[kParts];
    add_exactly(stage, run, totals);
    std::uint64_t failed = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
      failed |= (totals[part].sums[lane] < stage.threshold) << lane;
    }
    return failed;
  }

  int report(TileHit* hits) const {
    int count = 0;
    for (const Run* run = runs_; run < runs_ + run_count_; ++run) {
      ExactSum totals[kParts];
      add_exactly(program_.stages[program_.stage_count - 1], *run, totals);
      for (auto places = alive_[run->row] >> run->column & kRunBits; places; places &= places - 1) {
        const int place = __builtin_ctzll(places);
        hits[count++] = {run->column + place, run->row,
                         totals[place / kLanes].sums[place % kLanes]};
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
  Run runs_[kTileRows * kTileColumns / kRunLength];
  int run_count_ = 0;
};

}  // namespace

int scan_tile(const TileProgram& program, const Tile& tile, TileHit* hits) {
  return program.haar_tests ? TileScanner(program, program.haar_tests, tile).scan(hits)
                            : TileScanner(program, program.lbp_tests, tile).scan(hits);
}

}  // namespace facekit::FACEKIT_LEVEL
