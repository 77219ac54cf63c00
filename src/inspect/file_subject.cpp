// A save as a Subject, read by its own schema. Edits stay in memory.
#include <algorithm>
#include <map>

#include "inspect/file_edits.hpp"
#include "inspect/file_links.hpp"
#include "inspect/subject.hpp"
#include "save/files.hpp"
#include "save/forms.hpp"
#include "save/json_schema.hpp"
#include "save/listing.hpp"

namespace quire::detail::inspection {
namespace {

class FileSubject final : public Subject {
 public:
  Result<void> open(const std::filesystem::path& path, std::uint64_t memory_limit) {
    Result<Bytes> bytes = read_file(path, memory_limit);
    if (!bytes) return bytes.error();
    bytes_ = *std::move(bytes);
    Budget budget = budget_for(bytes_.size(), memory_limit);
    Result<Document> document = read_document(bytes_, budget);
    if (!document) return document.error();
    document_ = *std::move(document);
    Result<Listing> listing = Listing::of(document_, budget);
    if (!listing) return listing.error();
    listing_ = *std::move(listing);

    keys_ = component_keys(document_);
    for (KindId kind = 0; kind < keys_.size(); ++kind) {
      const StoredType& type = document_.schema[document_.components[kind].type];
      kinds_.push_back({.name = keys_[kind], .tag = type.kind == TypeKind::structure && type.fields.empty()});
      if (keys_[kind] == "quire::name" && type.fields.size() == 1 && !type.fields[0].omittable &&
          document_.schema[type.fields[0].type].kind == TypeKind::string) {
        name_ = kind;
      }
    }
    for (const SavedRelation* relation : listing_.relations()) links_.try_emplace(relation->component, *relation);
    for (const auto& [kind, links] : links_) {
      if (keys_[kind] == "quire::child_of") tree_ = &links;
    }
    return {};
  }

  [[nodiscard]] const std::vector<Kind>& kinds() const override { return kinds_; }
  [[nodiscard]] WorldStats stats() const override {
    return {.entities = document_.ids.size(), .archetypes = document_.tables.size(), .bytes = bytes_.size()};
  }
  [[nodiscard]] std::vector<Store> archetypes() const override { return stores_of(document_.tables); }
  [[nodiscard]] std::vector<Store> pools() const override {
    std::vector<Store> stores = stores_of(document_.pools);
    for (const SavedRelation* relation : listing_.relations()) {
      const std::size_t count = relation->links.size();
      stores.push_back({.kinds = {relation->component}, .entities = count, .bytes = count * 16, .links = true});
    }
    return stores;
  }

  [[nodiscard]] Entity at(std::uint32_t index) const override {
    const std::span<const Entity> rest = from_index(index);
    return !rest.empty() && rest[0].index() == index ? rest[0] : Entity{};
  }
  std::optional<std::uint32_t> scan(std::uint32_t from, FunctionRef<bool(Entity)> visit) const override {
    for (const Entity entity : from_index(from)) {
      if (!visit(entity)) return entity.index();
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string_view name(Entity entity) const override {
    const ListedValue* value = name_ ? find(entity, *name_) : nullptr;
    return value != nullptr ? ByteReader(edits_.current(value->bytes)).string() : std::string_view();
  }
  [[nodiscard]] Entity parent(Entity entity) const override {
    const auto links = tree_links(entity, &SavedLink::source);
    return links.empty() ? Entity{} : (*tree_)[links[0]].target;
  }
  [[nodiscard]] std::size_t child_count(Entity entity) const override {
    return tree_links(entity, &SavedLink::target).size();
  }

  void scan_children(Entity owner, Entity from, FunctionRef<bool(Entity)> visit) const override {
    const auto links = tree_links(owner, &SavedLink::target);
    const std::uint32_t first = parent(from) == owner ? tree_links(from, &SavedLink::source)[0] : 0;
    for (auto link = std::ranges::lower_bound(links, first); link != links.end(); ++link) {
      if (!visit((*tree_)[*link].source)) return;
    }
  }

  [[nodiscard]] std::vector<LinkList> links(Entity entity, std::size_t most) const override {
    std::vector<LinkList> lists;
    for (const auto& [kind, relation] : links_) {
      for (const bool outgoing : {true, false}) {
        const auto found = relation.of(entity, outgoing ? &SavedLink::source : &SavedLink::target);
        if (found.empty()) continue;
        lists.push_back({kind, outgoing, found.size(), {}});
        for (const std::uint32_t link : found.first(std::min(most, found.size()))) {
          lists.back().first.push_back(outgoing ? relation[link].target : relation[link].source);
        }
      }
    }
    return lists;
  }

  [[nodiscard]] std::vector<KindId> kinds_of(Entity entity) const override {
    std::vector<KindId> found;
    for (const ListedValue& value : values_of(entity)) found.push_back(value.component);
    return found;
  }
  [[nodiscard]] bool has(Entity entity, KindId kind) const override {
    if (find(entity, kind) != nullptr) return true;
    const auto relation = links_.find(kind);
    return kinds_[kind].tag && relation != links_.end() && !relation->second.of(entity, &SavedLink::source).empty();
  }

  Result<Encoded> read(Entity entity, KindId kind, Path path) override {
    const ByteSpan bytes = edits_.current(find(entity, kind)->bytes);
    return part_at({&document_.schema, document_.components[kind].type, bytes}, path);
  }

  Result<void> write(Entity entity, KindId kind, Path path, std::string_view json, std::string_view place) override {
    Result<Bytes> bytes = replace_part(*read(entity, kind, {}), path, json, place);
    if (!bytes) return bytes.error();
    edits_.replace(find(entity, kind)->bytes, *std::move(bytes));
    return {};
  }

  [[nodiscard]] Result<Bytes> copy() override {
    return edits_.write(document_, is_binary(bytes_) ? SaveFormat::binary : SaveFormat::json);
  }

 private:
  [[nodiscard]] std::span<const Entity> from_index(std::uint32_t index) const {
    const std::span<const Entity> ids = document_.ids.sorted();
    return {std::ranges::lower_bound(ids, index, {}, &Entity::index), ids.end()};
  }
  [[nodiscard]] std::span<const std::uint32_t> tree_links(Entity entity, FileLinks::End end) const {
    return tree_ != nullptr ? tree_->of(entity, end) : std::span<const std::uint32_t>();
  }
  [[nodiscard]] std::span<const ListedValue> values_of(Entity entity) const {
    return entity ? listing_.values_of(document_.ids.place(entity)) : listing_.resources();
  }
  [[nodiscard]] const ListedValue* find(Entity entity, KindId kind) const {
    const std::span<const ListedValue> values = values_of(entity);
    const auto found = std::ranges::find(values, kind, &ListedValue::component);
    return found != values.end() ? &*found : nullptr;
  }

  static std::vector<Store> stores_of(const std::vector<Table>& tables) {
    std::vector<Store> stores;
    for (const Table& table : tables) {
      stores.push_back({{}, table.ids.size(), table.ids.size() * sizeof(Entity)});
      for (const SavedColumn& column : table.columns) {
        stores.back().kinds.push_back(column.component);
        stores.back().bytes += column.values().size();
      }
    }
    return stores;
  }

  Bytes bytes_;
  Document document_;
  Listing listing_;
  FileEdits edits_;
  std::vector<std::string> keys_;
  std::vector<Kind> kinds_;
  std::map<KindId, FileLinks> links_;
  const FileLinks* tree_ = nullptr;
  std::optional<KindId> name_;
};

}  // namespace

Result<std::unique_ptr<Subject>> subject_of_file(const std::filesystem::path& path, std::uint64_t memory_limit) {
  auto subject = std::make_unique<FileSubject>();
  if (const Result<void> opened = subject->open(path, memory_limit); !opened) {
    return located(text("cannot read ", path.string()), opened.error());
  }
  return std::unique_ptr<Subject>(std::move(subject));
}

}  // namespace quire::detail::inspection
