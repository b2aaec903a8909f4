#include "head/attention.hpp"

namespace facekit {
namespace {

constexpr double kSameFace = 8 * kDegree, kSameFacePerSecond = 40 * kDegree;
constexpr double kSameInBothEyes = 6 * kDegree;
constexpr double kMostRangeRatio = 1.6;  // between a face's range by its size, and by both eyes
constexpr double kLostSeconds = 0.6;  // of frames without the face
constexpr double kLongestForecast = 0.6;
constexpr double kMemorySeconds = 0.1;  // of the filter: shorter is quicker, longer is smoother
constexpr double kSearchSeconds = 1, kSearchRange = 2, kSearchReach = 0.7;
// Shares of the way to the left (above 0) or to the right, and elevations.
constexpr std::pair<double, double> kSearchPath[] = {
    {0.5, 0}, {1, 0}, {-0.5, 0}, {-1, 0}, {0, 15 * kDegree}, {0, -15 * kDegree}};

Vector3 stereo_point(const Sight& a, const Sight& b) {
  const Vector3 point = meeting_point(a, b), origin = 0.5 * (a.origin + b.origin);
  const double range = length(point - origin), by_size = (a.range + b.range) / 2;
  const double likely = std::clamp(range, by_size / kMostRangeRatio, by_size * kMostRangeRatio);
  return origin + likely * unit(point - origin);
}

// Each face once. Returns how many there are.
int merge(const Sights& sights, std::span<Vector3, 2 * kMostFaces> points) {
  const auto &left = sights.faces[0], &right = sights.faces[1];
  bool taken[kMostFaces] = {};
  int count = 0;
  for (const Sight& face : std::span(left).first(sights.counts[0])) {
    int twin = -1;
    const Vector3 expected = unit(face.point() - right[0].origin);
    double best = 1 - kSameInBothEyes * kSameInBothEyes / 2;  // a cosine
    for (int i = 0; i < sights.counts[1]; ++i) {
      if (const double fit = dot(expected, right[i].direction); !taken[i] && fit > best)
        best = fit, twin = i;
    }
    if (twin >= 0) taken[twin] = true;
    points[count++] = twin < 0 ? face.point() : stereo_point(face, right[twin]);
  }
  for (int i = 0; i < sights.counts[1]; ++i) {
    if (!taken[i]) points[count++] = right[i].point();
  }
  return count;
}

}  // namespace

Attention::Attention(const HeadModel& model, const Vector3& first_point)
    : centre_{0, 0, model.neck_height + model.eye_height},
      dwell_seconds_(model.gaze.dwell_seconds),
      point_(first_point) {
  const JointLimits &neck = model.limits[kNeckYaw],
                    &eye = model.limits[eye_joint(!model.cameras[0], kEyePan)];
  search_yaws_[0] = kSearchReach * (neck.upper + eye.upper);
  search_yaws_[1] = kSearchReach * (neck.lower + eye.lower);
}

void Attention::see(const Sights& sights) {
  looked_at_ = sights.time;
  Vector3 storage[2 * kMostFaces];
  const std::span points(storage, merge(sights, storage));
  if (points.empty()) return;
  const Vector3 expected = point_at(sights.time);
  const Vector3 heading = unit(expected - centre_);
  Vector3 nearest;
  for (double best = -2; const Vector3& point : points) {
    if (const double fit = dot(heading, unit(point - centre_)); fit > best)
      best = fit, nearest = point;
  }
  const double unseen = std::max(sights.time - seen_at_, 0.0);
  if (has_face_ && gap(nearest, expected) < kSameFace + kSameFacePerSecond * unseen)
    follow(nearest, sights.time);
  if (has_face_ && sights.time - chosen_at_ < dwell_seconds_) return;

  // The face that has waited longest, and of those the closest.
  const Vector3* next = nullptr;
  std::pair<double, double> best;
  for (const Vector3& point : points) {
    if (has_face_ && gap(point, point_) < kSameFace) continue;
    if (const std::pair rank(last_visit(point, points), length(point - centre_));
        !next || rank < best)
      next = &point, best = rank;
  }
  if (next) turn_to(*next, sights.time);
}

// Faces move, so a visit counts for whichever is now nearest to it.
double Attention::last_visit(const Vector3& point, std::span<const Vector3> faces) const {
  for (const Visit& visit : visits_) {
    const double off = gap(visit.point, point);
    const auto is_nearer = [&](const Vector3& other) { return gap(visit.point, other) < off; };
    if (off < 2 * kSameFace && std::ranges::none_of(faces, is_nearer)) return visit.ended;
  }
  return Visit().ended;
}

// An alpha-beta filter: a line through all the sightings at first, then a fading memory.
void Attention::follow(const Vector3& point, double time) {
  const double seconds = std::max(time - seen_at_, 1e-3), n = ++sightings_;
  const double kept = std::exp(-seconds / kMemorySeconds);
  const double alpha = std::max(2 * (2 * n - 1) / (n * (n + 1)), 1 - kept * kept);
  const double beta = std::max(6 / (n * (n + 1)), (1 - kept) * (1 - kept));
  const Vector3 expected = point_at(time), surprise = point - expected;
  point_ = expected + alpha * surprise;
  // Two sightings close in time say little of the speed.
  velocity_ = velocity_ + beta / std::max(seconds, kMemorySeconds / n) * surprise;
  // Range is too noisy to have a speed.
  const Vector3 outward = unit(point_ - centre_);
  velocity_ = velocity_ - dot(velocity_, outward) * outward;
  seen_at_ = time;
  sightings_ = std::min(sightings_, 1000);
}

void Attention::turn_to(const Vector3& point, double time) {
  if (has_face_) {
    std::shift_right(visits_.begin(), visits_.end(), 1);
    visits_[0] = {point_, time};
  }
  has_face_ = true;
  point_ = point;
  velocity_ = {};
  seen_at_ = chosen_at_ = time;
  sightings_ = 1;
}

void Attention::pass_time(double now, const Frame& base) {
  if (has_face_ && looked_at_ - seen_at_ > kLostSeconds) {
    point_ = point_at(now);
    velocity_ = {};
    has_face_ = false;
    chosen_at_ = now;
  }
  if (!has_face_ && now - chosen_at_ > kSearchSeconds) {
    const auto [share, elevation] = kSearchPath[search_step_];
    search_step_ = (search_step_ + 1) % std::size(kSearchPath);
    const double yaw = std::abs(share) * search_yaws_[share < 0];
    point_ = base.outward(centre_ + kSearchRange *
                                        Vector3{std::cos(yaw), std::sin(yaw), std::tan(elevation)});
    chosen_at_ = now;
  }
}

Vector3 Attention::point_at(double time) const {
  return point_ + std::clamp(time - seen_at_, 0.0, kLongestForecast) * velocity_;
}

}  // namespace facekit
