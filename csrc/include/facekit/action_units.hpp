#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "facekit/export.h"

namespace facekit {

class ActionUnitModel;

struct ActionUnit {
  float probability = 0;  // of any state but the first, which is absence
  int state = 0;  // on the likeliest path
  float intensity = 0;  // 0 to 5; NaN if the model did not learn it
};

// One linear-chain CRF for each unit. Immutable, and copies are cheap.
class FACEKIT_API ActionUnits {
 public:
  // From a file that `facekit train au` wrote. Throws ModelError.
  explicit ActionUnits(const std::filesystem::path& file);

  // FACS numbers, in the order of a face's results.
  std::vector<int> numbers() const;
  std::vector<int> state_counts() const;

  const ActionUnitModel& model() const { return *model_; }

 private:
  std::shared_ptr<const ActionUnitModel> model_;
};

}  // namespace facekit
