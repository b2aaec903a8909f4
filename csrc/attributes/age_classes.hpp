#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

namespace facekit {

// In whole years, so that 45 is the middle group's last.
struct AgeClass {
  const char* name;
  float from;
  float to;
};

constexpr AgeClass kAgeGroups[] = {{"<18", 0, 18}, {"18-45", 18, 46}, {">45", 46, 80}};
constexpr AgeClass kAgeDecades[] = {{"0s", 0, 10},   {"10s", 10, 20}, {"20s", 20, 30},
                                    {"30s", 30, 40}, {"40s", 40, 50}, {"50s", 50, 60},
                                    {"60+", 60, 80}};

// The place in kAgeGroups.
inline int age_group_of(double years) {
  const AgeClass& middle = kAgeGroups[1];
  return (years >= middle.from) + (years > middle.to - 1);
}

// The place in kAgeDecades.
inline int age_decade_of(double years) {
  const auto has_begun = [&](const AgeClass& decade) { return years >= decade.from; };
  return std::ranges::count_if(std::span(kAgeDecades).subspan(1), has_begun);
}

inline std::vector<std::string> names_of(std::span<const AgeClass> classes) {
  std::vector<std::string> names;
  for (const AgeClass& each : classes) names.push_back(each.name);
  return names;
}

}  // namespace facekit
