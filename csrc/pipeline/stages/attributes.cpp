#include <ranges>

#include "attributes/age_classes.hpp"
#include "facekit/error.hpp"
#include "pipeline/stages/stages.hpp"
#include "runtime/signature.hpp"

namespace facekit {
namespace {

// A model from 0.1.0 may have a head of such a name. Its column gets a prefix.
constexpr std::string_view kNamesTakenSinceRelease[] = {"face", "image_width", "image_height"};

class AttributeStage final : public Stage {
 public:
  AttributeStage(Pipeline& pipeline, Cnn* cnn, std::optional<AgeHierarchy> hierarchy)
      : hierarchy_(std::move(hierarchy)) {
    Schema& schema = pipeline.schema;
    if (cnn) {
      add_probability(schema, *cnn, "smile", "smile");
      add_probability(schema, *cnn, "male", "male");
    }
    const auto age_head = cnn ? cnn->request("age", 1) : std::nullopt;
    if (age_head || hierarchy_) add_age(schema);
    if (age_head && !hierarchy_) copied_heads_.push_back({*age_head, age_->years});
    if (!cnn) return;

    const NetworkSignature& signature = cnn->model().signature();
    const std::string own_heads = metadata(signature, "own_heads");
    for (const auto part : std::views::split(own_heads, ',')) {
      const std::string head(part.begin(), part.end());
      const bool is_taken_since = std::ranges::count(kNamesTakenSinceRelease, head);
      const std::string& name =
          pipeline.own_attributes.emplace_back(is_taken_since ? "own_" + head : head);
      if (schema.find(name))
        throw ModelError(signature.name + ": its head '" + name + "' is named like another column");
      if (!add_probability(schema, *cnn, head, name))
        throw ModelError(signature.name + ": lacks its head '" + name + "'");
    }
    if (!age_head && copied_heads_.empty() && !cnn->model().has_head("landmarks")) {
      throw ModelError(signature.name + ": an attribute model has an output named smile, male or " +
                       "age, or in its `own_heads`");
    }
  }

  void sample(const ImageView& image, Observation& face) const override {
    if (hierarchy_)
      face.row[age_->years] = hierarchy_->years(image, face.found.box, face.levelling_degrees);
  }

  void describe(std::span<Observation* const> faces) const override {
    for (Observation* face : faces) {
      std::vector<float>& row = face->row;
      for (const auto& [head, column] : copied_heads_) row[column] = head.of(*face)[0];
      if (!age_ || std::isnan(row[age_->years])) continue;
      row[age_->group] = age_group_of(row[age_->years]);
      row[age_->decade] = age_decade_of(row[age_->years]);
    }
  }

 private:
  struct CopiedHead {
    Cnn::Head head;
    std::size_t column;
  };

  struct AgeColumns {
    std::size_t years;
    std::size_t group;
    std::size_t decade;
  };

  // False if the CNN has no such head.
  bool add_probability(Schema& schema, Cnn& cnn, const std::string& head_name,
                       const std::string& name) {
    const auto head = cnn.request(head_name, 1);
    if (!head) return false;
    const std::size_t column = schema.add({.name = name,
                                           .task = "attributes",
                                           .type = ColumnType::probability,
                                           .terminal_decimals = 2});
    copied_heads_.push_back({*head, column});
    return true;
  }

  void add_age(Schema& schema) {
    const auto add_classes = [&](const char* name, std::span<const AgeClass> classes) {
      return schema.add({.name = name,
                         .task = "attributes",
                         .type = ColumnType::category,
                         .categories = names_of(classes)});
    };
    age_ = {.years = schema.add({.name = "age", .task = "attributes", .terminal_decimals = 0}),
            .group = add_classes("age_group", kAgeGroups),
            .decade = add_classes("age_decade", kAgeDecades)};
  }

  std::optional<AgeHierarchy> hierarchy_;
  std::vector<CopiedHead> copied_heads_;
  std::optional<AgeColumns> age_;
};

}  // namespace

void add_attributes(Pipeline& pipeline, Cnn* cnn, std::optional<AgeHierarchy> hierarchy) {
  pipeline.stages.push_back(std::make_shared<AttributeStage>(pipeline, cnn, std::move(hierarchy)));
}

}  // namespace facekit
