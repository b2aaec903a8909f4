// A face's row has some 150 numbers, and Python takes longer to print them than the core to find
// them.
#include <charconv>
#include <cmath>

#include "python/bindings.hpp"

namespace facekit {
namespace {

// To six decimals, without trailing zeros.
void append_number(std::string& line, float number) {
  const auto millionths = static_cast<std::int64_t>(std::rint(std::abs(number) * 1e6));
  char digits[32];
  char* point = std::to_chars(digits, digits + 20, millionths / 1'000'000).ptr;
  char* end = std::to_chars(point, point + 7, 1'000'000 + millionths % 1'000'000).ptr;
  *point = '.';
  while (end > point + 2 && end[-1] == '0') --end;
  if (number < 0 && millionths) line += '-';
  line.append(digits, end);
}

}  // namespace

void bind_text(py::module_& module) {
  module.def("number_cells", [](const Floats& numbers, const std::vector<std::string>& starts,
                                const std::string& nothing) {
    const auto table = numbers.unchecked<2>();
    if (std::ssize(starts) != table.shape(1)) throw py::value_error("each column needs a start");
    std::vector<std::string> lines(table.shape(0));
    const py::gil_scoped_release released;
    for (py::ssize_t row = 0; row < table.shape(0); ++row) {
      for (py::ssize_t column = 0; column < table.shape(1); ++column) {
        std::string& line = lines[row] += starts[column];
        const float number = table(row, column);
        std::abs(number) < 1e12f ? append_number(line, number) : void(line += nothing);
      }
    }
    return lines;
  });
}

}  // namespace facekit
