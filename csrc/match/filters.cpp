#include "match/filters.hpp"

#include <algorithm>
#include <stdexcept>

#include "image/grey_kernel.hpp"

namespace facekit {

GreyImage filtered(const ImageView& grey, Filter filter) {
  if (std::min(grey.width, grey.height) < 3) throw std::invalid_argument("too small to filter");
  GreyImage result({grey.width - 2, grey.height - 2});
  const auto sobel = FACEKIT_DISPATCH(sobel_row);
  for (int y = 0; y < result.height; ++y) {
    const std::uint8_t* centre = grey.pixels + (y + 1) * grey.row_bytes + 1;
    if (filter == Filter::grey) std::copy_n(centre, result.width, result.row(y));
    if (filter == Filter::sobel_x) sobel(centre, 1, grey.row_bytes, result.width, result.row(y));
    if (filter == Filter::sobel_y) sobel(centre, grey.row_bytes, 1, result.width, result.row(y));
  }
  return result;
}

}  // namespace facekit
