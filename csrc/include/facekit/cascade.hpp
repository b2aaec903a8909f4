#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "facekit/image.hpp"

namespace facekit {

class CascadeModel;
class ModelFile;

// As the arguments of OpenCV's detectMultiScale.
struct CascadeOptions {
  double scale_factor = 1.1;
  int min_neighbours = 3;  // a hit needs more windows than this; at 0 they are left ungrouped
  Size min_size;
  Size max_size;  // no limit if either side is 0
  int threads = 1;
};

struct CascadeHit {
  int x = 0;
  int y = 0;
  int w = 0;
  int h = 0;
  int windows = 1;  // that were merged into it
  double last_stage_sum = 0;  // the best among them
};

// A Viola-Jones cascade of Haar or LBP features. It finds exactly the boxes that OpenCV 4 does.
// Immutable: any number of threads may share one, and copies are cheap.
class FACEKIT_API Cascade {
 public:
  // From a file that `facekit convert` wrote. Throws ModelError.
  explicit Cascade(const std::filesystem::path& file);
  // From the bytes of such a file; errors quote `name`.
  Cascade(const std::string& name, std::string_view bytes);
  explicit Cascade(const ModelFile& file);

  Size window() const;
  int stage_count() const;

  std::vector<CascadeHit> detect(const ImageView& image, const CascadeOptions& options = {}) const;

 private:
  std::shared_ptr<const CascadeModel> model_;
};

}  // namespace facekit
