#include "facekit/schema.hpp"

#include <algorithm>
#include <stdexcept>

#include "facekit/error.hpp"

namespace facekit {

std::size_t Schema::add(Column column) {
  if (find(column.name)) throw ModelError("the models give two columns '" + column.name + "'");
  column.offset = width_;
  width_ += column.width();
  return columns_.emplace_back(std::move(column)).offset;
}

const Column* Schema::find(std::string_view name) const {
  const auto column = std::ranges::find(columns_, name, &Column::name);
  return column == columns_.end() ? nullptr : &*column;
}

std::span<const float> Schema::values(std::span<const float> row, std::string_view name) const {
  if (row.size() != width_) throw std::invalid_argument("the row is not from this schema");
  if (const Column* column = find(name)) return row.subspan(column->offset, column->width());
  for (const Column& column : columns_) {
    if (const auto part = std::ranges::find(column.parts, name); part != column.parts.end())
      return row.subspan(column.offset + (part - column.parts.begin()), 1);
  }
  return {};
}

}  // namespace facekit
