#include "core/types/layout.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <vector>

#include "core/base/support.hpp"
#include "quire/core/type_of.hpp"

namespace quire::detail {
namespace {

using TypePath = std::vector<const TypeInfo*>;

void append_layout(const TypeInfo* type, Compared compared, TypePath& path, std::string& out) {
  if (type == nullptr) {
    out += '-';
    return;
  }
  if (const auto outer = std::ranges::find(path, type); outer != path.end()) {
    out += text("^", path.end() - outer);
    return;
  }
  out += text("(", static_cast<int>(type->kind), " ", type->trivial, " ", type->transparent, " ", type->size, " ",
              type->alignment, " ", type->length, " ", type->period_numerator, "/", type->period_denominator, " ",
              type->shared_enum);
  if (compared == Compared::meaning) {
    out += text(" v", type->evolution != nullptr ? type->evolution(*type).attributes.version : 0);
    if (type->shared_enum.empty()) {
      for (const EnumMember& member : type->listed_members) out += text(" ", member.name, "=", member.bits);
    }
  }
  path.push_back(type);
  append_layout(type->element, compared, path, out);
  append_layout(type->key, compared, path, out);
  for (const Field& field : type->fields) {
    out += text(" ", field.name, "@", field.offset);
    append_layout(field.type, compared, path, out);
  }
  path.pop_back();
  out += ')';
}

bool reaches_type(const TypeInfo* type, FunctionRef<bool(const TypeInfo&)> wanted, TypePath& seen) {
  if (type == nullptr) return false;
  if (wanted(*type)) return true;
  // Only through a structure or a Codec can a type hold itself.
  if (type->kind == TypeKind::structure || type->kind == TypeKind::custom) {
    if (std::ranges::find(seen, type) != seen.end()) return false;
    seen.push_back(type);
  }
  return reaches_type(type->element, wanted, seen) || reaches_type(type->key, wanted, seen) ||
         std::ranges::any_of(type->fields, [&](const Field& field) { return reaches_type(field.type, wanted, seen); });
}

/// A TypeInfo with all that it points to.
struct DetachedType : TypeInfo {
  std::string_view keep(std::string_view word) { return words.emplace_back(word); }
  const TypeInfo* keep(const TypeInfo& part) { return parts.emplace_back(detached_type(part, {})).get(); }

  std::deque<std::string> words;
  std::vector<std::shared_ptr<const TypeInfo>> parts;
  std::vector<Field> members;
  std::vector<EnumMember> values;
  Attributes attributes;
};

[[noreturn]] void fail_on_unloaded(const TypeInfo& type) {
  fail(text("a value of ", static_cast<const DetachedType&>(type).words.front(),
            " was made or moved while its plugin is unloaded. Load the plugin first"));
}

constexpr Lifetime without_code{
    .construct = [](const TypeInfo& type, void* /*memory*/) { fail_on_unloaded(type); },
    .copy_construct = [](const TypeInfo& type, void* /*memory*/, const void* /*source*/) { fail_on_unloaded(type); },
    .move_construct = [](const TypeInfo& type, void* /*memory*/, void* /*source*/) { fail_on_unloaded(type); },
    .move_assign = [](const TypeInfo& type, void* /*target*/, void* /*source*/) { fail_on_unloaded(type); },
    .destroy = &destroy_nothing};

constexpr Lifetime of_bytes{.construct = [](const TypeInfo& type, void* memory) { std::memset(memory, 0, type.size); },
                            .copy_construct = &copy_bytes,
                            .move_construct = &move_bytes,
                            .move_assign = &move_bytes,
                            .destroy = &destroy_nothing};

}  // namespace

std::string layout_of_type(const TypeInfo& type, Compared compared) {
  std::string layout;
  TypePath path;
  append_layout(&type, compared, path, layout);
  return layout;
}

bool same_layout(const TypeInfo& left, const TypeInfo& right, Compared compared) {
  return &left == &right || layout_of_type(left, compared) == layout_of_type(right, compared);
}

bool any_type_in(const TypeInfo& type, FunctionRef<bool(const TypeInfo&)> wanted) {
  TypePath seen;
  return reaches_type(&type, wanted, seen);
}

bool depends_on(const TypeInfo& type, const Module& module) {
  return any_type_in(type, [&](const TypeInfo& part) {
    return module.holds(&part) || module.holds(part.lifetime.construct) || module.holds(part.lifetime.move_construct) ||
           module.holds(part.evolution) || module.holds(part.access) || module.holds(part.fields.data());
  });
}

bool needs_no_code(const TypeInfo& type) {
  return type.trivial && type.access == nullptr && (type.element == nullptr || needs_no_code(*type.element)) &&
         std::ranges::all_of(type.fields, [](const Field& field) { return needs_no_code(*field.type); });
}

std::shared_ptr<const TypeInfo> detached_type(const TypeInfo& type, std::string_view name) {
  const auto made = std::make_shared<DetachedType>();
  made->keep(name);
  if (!needs_no_code(type)) {
    made->kind = type.kind == TypeKind::opaque ? TypeKind::opaque : TypeKind::structure;
    made->empty = type.empty;
    made->size = type.size;
    made->alignment = type.alignment;
    made->lifetime = without_code;
    return made;
  }
  static_cast<TypeInfo&>(*made) = type;
  made->lifetime = of_bytes;
  if (type.lifetime.copy_construct == nullptr) made->lifetime.copy_construct = nullptr;
  if (type.element != nullptr) made->element = made->keep(*type.element);
  for (const Field& field : type.fields) {
    made->members.push_back({made->keep(field.name), field.offset, made->keep(*field.type)});
  }
  for (const EnumMember& member : type.listed_members) made->values.push_back({made->keep(member.name), member.bits});
  made->fields = made->members;
  made->listed_members = made->values;
  made->shared_enum = made->keep(type.shared_enum);
  if (type.evolution != nullptr) {
    made->attributes = type.evolution(type).attributes;
    made->evolution = [](const TypeInfo& self) {
      Traits traits;
      traits.attributes = static_cast<const DetachedType&>(self).attributes;
      return traits;
    };
  }
  return made;
}

bool changes_unwritten(const TypeInfo& type) {
  return any_type_in(type, [](const TypeInfo& part) {
    const bool may_be_pointer = part.copies_by_fields || part.lifetime.copy_construct == nullptr;
    return part.kind == TypeKind::custom || (part.kind == TypeKind::optional && may_be_pointer);
  });
}

}  // namespace quire::detail
