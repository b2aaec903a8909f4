#pragma once

namespace facekit {

constexpr int divided_up(int total, int part) { return (total + part - 1) / part; }

constexpr int rounded_up(int total, int part) { return divided_up(total, part) * part; }

}  // namespace facekit
