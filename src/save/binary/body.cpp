// The body of a binary file. The writer and the reader mirror each other.
#include <algorithm>

#include "save/binary/frame.hpp"
#include "save/forms.hpp"

namespace quire::detail {
namespace {

/// A kind's code in a file is its index here, and that of an enum is the next.
constexpr std::array composite_kinds{TypeKind::structure, TypeKind::array,    TypeKind::vector, TypeKind::optional,
                                     TypeKind::map,       TypeKind::duration, TypeKind::variant};

/// Lists the body as pieces, so that columns are copied only once, straight into the file.
class BodyWriter {
 public:
  explicit BodyWriter(const Document& document) {
    const std::span types = std::span(document.schema.types).subspan(primitives.size());
    each(types, [&](const StoredType& type) { write_type(type); });
    each(document.components, [&](const SavedComponent& component) {
      put_string(small(), component.name);
      number(component.type);
    });
    array(document.history);
    each(document.tables, [&](const SavedTable& table) {
      write_ids(table);
      each(table.columns, [&](const SavedColumn& column) { write_column(column); });
    });
    write_pools(document, false);
    each(document.relations, [&](const SavedRelation& relation) {
      number(relation.component);
      array(relation.links);
    });
    each(document.resources, [&](const SavedColumn& column) { write_column(column); });
    const auto has_values = [](const SavedRelation& relation) { return relation.values.has_value(); };
    const bool any_link_values = std::ranges::any_of(document.relations, has_values);
    if (any_link_values || std::ranges::any_of(document.pools, &SavedTable::partial)) write_pools(document, true);
    for (std::size_t i = 0; any_link_values && i < document.relations.size(); ++i) {
      const std::optional<SavedColumn>& values = document.relations[i].values;
      number(values ? 1 : 0);
      if (values) write_values(*values);
    }
    pieces_.emplace_back(small());
  }

  [[nodiscard]] const std::vector<ByteSpan>& pieces() const noexcept { return pieces_; }

 private:
  Bytes& small() { return buffers_.back(); }
  void number(std::uint64_t value) { put_varint(small(), value); }

  void write_pools(const Document& document, bool partial) {
    number(static_cast<std::size_t>(std::ranges::count(document.pools, partial, &SavedTable::partial)));
    for (const SavedTable& pool : document.pools) {
      if (pool.partial != partial) continue;
      write_ids(pool);
      write_column(pool.columns[0]);
    }
  }

  void bytes(ByteSpan piece) {
    constexpr std::size_t worth_a_piece = 256;
    if (piece.size() < worth_a_piece) {
      put_bytes(small(), piece);
      return;
    }
    if (!small().empty()) {
      pieces_.emplace_back(small());
      buffers_.emplace_back();
    } else if (!pieces_.empty() && pieces_.back().data() + pieces_.back().size() == piece.data()) {
      pieces_.back() = {pieces_.back().data(), pieces_.back().size() + piece.size()};
      return;
    }
    pieces_.push_back(piece);
  }

  template <class Items, class F>
  void each(const Items& items, F write) {
    number(items.size());
    for (const auto& item : items) write(item);
  }

  template <class T>
  void array(const std::vector<T>& items) {
    number(items.size());
    bytes(std::as_bytes(std::span(items)));
  }

  void write_ids(const SavedTable& table) {
    number(table.rows());
    bytes(std::as_bytes(std::span(table.ids)));
    for (const std::span<const Entity> piece : table.id_pieces) bytes(std::as_bytes(piece));
  }

  void write_type(const StoredType& type) {
    number(static_cast<std::uint64_t>(std::ranges::find(composite_kinds, type.kind) - composite_kinds.begin()));
    const bool is_structure = type.kind == TypeKind::structure;
    if (is_structure) number(type.version);
    if (is_structure || type.kind == TypeKind::variant) {
      return each(type.fields, [&](const StoredField& field) {
        put_string(small(), field.name);
        number(field.type);
        if (is_structure) number(field.omittable ? 1 : 0);
      });
    }
    number(type.element);
    if (type.is_number()) {
      each(type.members, [&](const StoredMember& member) {
        put_string(small(), member.name);
        number(member.bits);
      });
    }
    if (type.kind == TypeKind::array) number(type.length);
    if (type.kind == TypeKind::map) number(type.key);
    if (type.kind == TypeKind::duration) {
      number(type.period_numerator);
      number(type.period_denominator);
    }
  }

  void write_column(const SavedColumn& column) {
    number(column.component);
    write_values(column);
  }

  void write_values(const SavedColumn& column) {
    number(total_size(column.pieces));
    for (const ByteSpan piece : column.pieces) bytes(piece);
  }

  std::list<Bytes> buffers_{1};
  std::vector<ByteSpan> pieces_;
};

class BodyReader {
 public:
  BodyReader(ByteSpan body, Budget& budget, Document& document) : in_(body), budget_(budget), document_(document) {}

  Result<void> read() {
    section("schema", document_.schema.types, [&](StoredType& type) { read_type(type); });
    section("list of components", document_.components, [&](SavedComponent& component) {
      component.name = name();
      component.type = small_number();
    });
    if (!in_.failed()) section_ = "history";
    array(document_.history);
    section("tables", document_.tables, [&](SavedTable& table) {
      read_ids(table);
      each(table.columns, [&](SavedColumn& column) { read_column(column); });
    });
    read_pools("pools", false);
    section("relations", document_.relations, [&](SavedRelation& relation) {
      relation.component = component();
      array(relation.links);
    });
    section("resources", document_.resources, [&](SavedColumn& column) { read_column(column); });
    if (!in_.at_end()) read_pools("partial columns", true);
    if (!in_.at_end()) read_link_values();
    if (budget_.exceeded()) return budget_.error();
    if (in_.failed() || !in_.at_end()) {
      return corrupt_error("it is corrupt: there is a malformed entry in its ", section_);
    }
    return {};
  }

 private:
  void read_pools(const char* title, bool partial) {
    section(title, document_.pools, [&](SavedTable& pool) {
      pool.partial = partial;
      read_ids(pool);
      read_column(pool.columns.emplace_back());
    });
  }

  void read_link_values() {
    if (!in_.failed()) section_ = "values of links";
    for (SavedRelation& relation : document_.relations) {
      if (in_.flag()) relation.values = SavedColumn{relation.component, {in_.take(in_.varint())}};
    }
  }

  std::uint32_t small_number() { return static_cast<std::uint32_t>(in_.varint(UINT32_MAX)); }

  std::uint32_t component() {
    const std::uint32_t number = small_number();
    if (number >= document_.components.size()) in_.fail();
    return number;
  }

  std::string_view name() {
    const std::string_view chars = in_.string();
    if (!budget_.spend(chars.size())) in_.fail();
    return in_.failed() ? "" : chars;
  }

  template <class T, class F>
  void each(std::vector<T>& items, F read_item) {
    std::size_t left = in_.count(1);
    // The vector grows by doubling, and an item may own a small allocation.
    if (!budget_.spend(left, (2 * sizeof(T)) + 64)) in_.fail();
    for (; left != 0 && !in_.failed(); --left) read_item(items.emplace_back());
  }

  template <class T, class F>
  void section(std::string_view title, std::vector<T>& items, F read_item) {
    if (!in_.failed()) section_ = title;
    each(items, read_item);
  }

  template <class T>
  void array(std::vector<T>& items) {
    const ByteSpan bytes = in_.take(in_.count(sizeof(T)), sizeof(T));
    if (!budget_.spend(bytes.size(), 2)) in_.fail();
    if (in_.failed() || bytes.empty()) return;
    items.resize(bytes.size() / sizeof(T));
    std::memcpy(static_cast<void*>(items.data()), bytes.data(), bytes.size());
  }

  void read_ids(SavedTable& table) {
    array(table.ids);
    if (table.ids.empty()) in_.fail();
  }

  void read_enum(StoredType& type) {
    type.element = static_cast<std::uint32_t>(in_.varint(enum_primitives - 1));
    type.kind = primitives[type.element].kind;
    each(type.members, [&](StoredMember& member) {
      member.name = name();
      member.bits = in_.varint();
    });
    if (type.members.empty()) in_.fail();
  }

  void read_type(StoredType& type) {
    const std::uint64_t code = in_.varint(composite_kinds.size());
    if (code == composite_kinds.size()) return read_enum(type);
    type.kind = composite_kinds[static_cast<std::size_t>(code)];
    const bool is_structure = type.kind == TypeKind::structure;
    if (is_structure) type.version = small_number();
    if (is_structure || type.kind == TypeKind::variant) {
      return each(type.fields, [&](StoredField& field) {
        field.name = name();
        field.type = small_number();
        field.omittable = is_structure && in_.flag();
      });
    }
    type.element = small_number();
    if (type.kind == TypeKind::array) type.length = in_.varint();
    if (type.kind == TypeKind::map) type.key = small_number();
    if (type.kind == TypeKind::duration) {
      type.period_numerator = in_.varint();
      type.period_denominator = in_.varint();
    }
  }

  void read_column(SavedColumn& column) {
    column.component = component();
    column.pieces.push_back(in_.take(in_.varint()));
  }

  ByteReader in_;
  Budget& budget_;
  Document& document_;
  std::string_view section_;
};

}  // namespace

Result<void> write_binary(const Document& document, bool compress, Bytes& out) {
  return write_frame(BodyWriter(document).pieces(), compress, out);
}

Result<Document> read_binary(ByteSpan input, Budget& budget) {
  Document document;
  const Result<ByteSpan> body = read_frame(input, budget, document.buffers.emplace_back());
  if (!body) return body.error();
  if (const Result<void> read = BodyReader(*body, budget, document).read(); !read) return read.error();
  return document;
}

}  // namespace quire::detail
