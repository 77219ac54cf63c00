// Turns encoded values into live ones. The types that wrote them may be older than the program's.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "codec/type_match.hpp"
#include "codec/walker.hpp"
#include "quire/core/saved_value.hpp"

namespace quire::detail {

struct DecodeRules {
  /// Asked about each value that would be dropped or narrowed, as in "game::health.max". Without it, none may be.
  Function<bool(const std::string& path)> allow_loss{};
  /// Optional. Applied to every Entity.
  Function<Entity(Entity)> map_entity{};
};

/// Safe on any bytes. Use one for a whole job, on one thread. The schema has passed its check.
class Decoder final : private SavedSource {
 public:
  Decoder(const Schema& schema, Budget& budget, DecodeRules rules = {});

  [[nodiscard]] TypeMatch& match(std::uint32_t from, const TypeInfo& to) { return matches_.find(from, to); }

  /// Reads one value over a live one, whose fields stay as they are where the old type has none. Errors and losses
  /// give a path that starts with `name`.
  Result<void> decode(TypeMatch& match, std::string_view name, ByteReader& in, void* value);

 private:
  /// The reason for each loss, by its path.
  using Losses = std::map<std::string, std::string>;

  /// A migration that is running, and the fields that it has looked up.
  struct Migrating {
    SavedPart old;
    std::vector<bool> looked_up;
  };

  bool read(TypeMatch& match, ByteReader& in, void* value);
  bool read_number(const TypeMatch& match, ByteReader& in, void* value);
  bool read_structure(TypeMatch& match, ByteReader& in, void* value);
  bool read_field(TypeMatch& match, std::size_t index, ByteReader& in, void* value);
  bool read_and_migrate(TypeMatch& match, ByteReader& in, void* value);
  bool read_elements(TypeMatch& match, std::uint32_t element, std::size_t count, ByteReader& in, void* value);
  bool read_map(TypeMatch& match, ByteReader& in, void* value);
  bool read_custom(TypeMatch& match, ByteReader& in, void* value);
  bool skip(std::uint32_t type, std::size_t count, ByteReader& in);

  [[nodiscard]] std::string path() const;
  /// These are false if the reading must stop.
  bool lose(const std::string& path, std::string_view reason);
  bool refuse(const Error& error);
  bool refuse_for_lack_of_default();

  std::uint32_t version(const SavedPart& part) override;
  std::optional<SavedPart> field(const SavedPart& part, std::string_view name) override;
  std::vector<SavedPart> elements(const SavedPart& part, bool keys) override;
  bool read(const SavedPart& part, const TypeInfo& type, void* value) override;
  [[nodiscard]] bool is_migrating(const SavedPart& part) const;

  const Schema& schema_;
  Budget& budget_;
  DecodeRules rules_;
  Walker walker_;
  TypeMatches matches_;
  std::vector<std::string_view> path_;
  std::size_t depth_ = 0;
  std::optional<Error> error_;
  /// While it is set, losses wait here to be judged.
  Losses* held_losses_ = nullptr;
  Migrating* migrating_ = nullptr;
};

}  // namespace quire::detail
