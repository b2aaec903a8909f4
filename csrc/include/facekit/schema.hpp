// The columns of a face's row of results. Every interface and every writer derives from these.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "facekit/export.h"

namespace facekit {

// Every value is held as a float, and NaN is an empty cell. A category's is its place in the list.
enum class ColumnType { real, probability, integer, category };

// How a video holds a column still on a still face.
enum class Steadying { none, points, angle };

struct Column {
  std::string name;
  std::string task;  // that asks for it
  ColumnType type = ColumnType::real;
  std::vector<std::string> parts{};  // if it has several values, the table's name for each
  std::vector<std::string> categories{};
  Steadying steadying = Steadying::none;
  std::optional<int> terminal_decimals{};  // unset, the terminal leaves it out
  bool in_table = true;
  std::size_t offset = 0;  // of its first value in a row; the schema sets it

  std::size_t width() const { return parts.empty() ? 1 : parts.size(); }
};

class FACEKIT_API Schema {
 public:
  // Returns the column's offset. Throws ModelError if its name is taken.
  std::size_t add(Column column);

  // In the table's order, except that there `track` and `face` come first.
  const std::vector<Column>& columns() const { return columns_; }

  // The number of values in a row.
  std::size_t width() const { return width_; }

  // Null if there is none.
  const Column* find(std::string_view name) const;

  // The values of a column, or of one of its parts, in a Face's `values`. Empty if there is none.
  std::span<const float> values(std::span<const float> row, std::string_view name) const;

 private:
  std::vector<Column> columns_;
  std::size_t width_ = 0;
};

}  // namespace facekit
