#include "quire/lua/annotations.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "core/base/support.hpp"
#include "core/base/utf8.hpp"
#include "core/types/registry/registry.hpp"
#include "guest/codegen/text.hpp"
#include "guest/view.hpp"
#include "lua/annotated_api.hpp"

namespace quire::detail::scripting {
namespace {

bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

std::string lua_literal(std::string_view value) {
  const bool is_readable = is_utf8(value) && manifests::comment_line(value) == value;
  std::string literal = "\"";
  for (const char c : value) {
    const auto code = static_cast<unsigned char>(c);
    if (code < ' ' || c == '"' || c == '\\' || code == 0x7F || (code > 0x7F && !is_readable)) {
      literal += text("\\", code / 100, code / 10 % 10, code % 10);
    } else {
      literal += c;
    }
  }
  return literal + '"';
}

/// One line that the server takes for neither an annotation nor Markdown.
std::string plain_prose(std::string_view prose) {
  std::string line;
  for (const char c : manifests::comment_line(prose)) {
    if (std::string_view("\\`*[]<>@|#").find(c) != std::string_view::npos) line += '\\';
    line += c;
  }
  return line;
}

std::string field_line(std::string_view name, std::string_view type) {
  // Without `public`, a field that is named `private` would be read as that word.
  const bool is_plain = !name.empty() && name[0] > '9' && std::ranges::all_of(name, is_name_character);
  return text("---@field ", is_plain ? text("public ", name) : text("[", lua_literal(name), "]"), " ", type, "\n");
}

std::string description_of(ComponentId id) {
  if (const auto component = manifest::find_component(id.name())) return component->description;
  const auto message = manifest::find_message(id.name());
  return message ? message->description : "";
}

/// How a script meets a type: it reads one, gives one, in which fields may be missing, or has a column of them.
enum class TypeForm : std::uint8_t { read, given, columns };

/// Spells types, and collects a class for each structure among them.
class TypeSpeller {
 public:
  /// `place` names the class, if this is where a structure is first met.
  std::string spell(const TypeInfo& type, TypeForm form, const std::string& place) {
    if (type.transparent) return spell(*type.fields[0].type, form, place);
    if (type.empty) return "true";
    const bool has_axes = type.kind == TypeKind::array && type.length <= 4;
    if (type.kind == TypeKind::structure || type.kind == TypeKind::variant || has_axes)
      return class_of(type, form, place);
    const bool is_integer = type.kind == TypeKind::signed_integer || type.kind == TypeKind::unsigned_integer;
    if (form == TypeForm::columns) {
      const bool holds_numbers = type.kind == TypeKind::floating || (is_integer && type.enum_members().empty());
      return holds_numbers ? "quire.Column" : text("(", spell(type, TypeForm::read, place), ")[]");
    }
    switch (type.kind) {
      case TypeKind::boolean:
        return "boolean";
      case TypeKind::floating:
      case TypeKind::duration:
        return "number";
      case TypeKind::entity:
        return "quire.Entity";
      case TypeKind::string:
        return "string";
      case TypeKind::array:
      case TypeKind::vector:
        return text("(", spell(*type.element, form, place), ")[]");
      case TypeKind::optional:
        return text(spell(*type.element, form, place), "|nil");
      case TypeKind::map: {
        const std::string key = spell(*type.key, form, place + ".key");
        return text("table<", key, ", ", spell(*type.element, form, place), ">");
      }
      case TypeKind::custom:
        return spell(*type.element, form, place);
      default:
        return is_integer ? spell_integer(type) : "any";
    }
  }

  std::string classes;

 private:
  static std::string spell_integer(const TypeInfo& type) {
    std::string spelled = "integer";
    for (const EnumMember& member : type.enum_members()) spelled += text("|", lua_literal(member.name));
    return spelled;
  }

  /// Each has a dot, which the server's own types lack, and none starts as those of the API do.
  std::string new_name(std::string_view place) {
    std::string name;
    for (const char c : place) {
      if (is_name_character(c)) {
        name += c;
      } else if (!name.empty() && name.back() != '.') {
        name += '.';
      }
    }
    if (name.empty() || name.back() == '.') name += '_';
    const bool is_like_api = name.starts_with("quire.") && name[6] >= 'A' && name[6] <= 'Z';
    if (name.find('.') == std::string::npos || is_like_api || name[0] <= '9') name.insert(0, "component.");
    while (!taken_.insert(name).second) name += '_';
    return name;
  }

  std::string class_of(const TypeInfo& type, TypeForm form, const std::string& place) {
    const auto [known, is_new] = names_.try_emplace({&type, form});
    if (!is_new) return known->second;
    known->second = new_name(text(place, form == TypeForm::read    ? ""
                                         : form == TypeForm::given ? ".given"
                                                                   : ".columns"));
    std::string lines = text("\n---@class ", known->second, "\n");
    const bool may_lack = form == TypeForm::given || type.kind == TypeKind::variant;
    const auto add_field = [&](std::string_view name, const TypeInfo& inner) {
      std::string spelled = spell(inner, form, text(place, ".", type.kind == TypeKind::array ? "item" : name));
      if (form == TypeForm::columns && spelled == "quire.Column") spelled += "|number|number[]";
      lines += field_line(name, may_lack ? text("(", spelled, ")?") : spelled);
    };
    if (form == TypeForm::columns) {
      lines += text("---@field [integer] ", spell(type, TypeForm::read, place), "\n");
    } else if (type.kind == TypeKind::array) {
      lines += text("---@field [integer] ", spell(*type.element, form, place + ".item"), "\n");
    }
    for (std::size_t axis = 0; type.kind == TypeKind::array && axis < type.length; ++axis)
      add_field(std::string_view("xyzw").substr(axis, 1), *type.element);
    if (form != TypeForm::columns || type.kind != TypeKind::variant) {
      for (const Field& field : type.fields) add_field(field.name, *field.type);
    }
    classes += lines;
    return known->second;
  }

  std::map<std::pair<const TypeInfo*, TypeForm>, std::string> names_;
  std::set<std::string> taken_;
};

class AnnotationWriter {
 public:
  void add(ComponentId id) {
    const std::string name = lua_literal(id.name());
    const std::string prose = plain_prose(description_of(id));
    names_ += text("---| ", name, prose.empty() ? "" : " # ", prose, "\n");
    const std::string place(id.name());
    const std::string read = types_.spell(id.type(), TypeForm::read, place);
    const bool is_relation = id.component()->described_as_relation();
    overload("link", text("relation: ", name, ", source: quire.Entity, target: quire.Entity"), read);
    if (is_relation) return;

    overload("resource", text("name: ", name), read);
    overload("events", text("name: ", name), text("(", read, ")[]"));
    const std::string given = view_.may_write(id) ? types_.spell(id.type(), TypeForm::given, place) : "";
    if (!given.empty()) overload("send", text("name: ", name, ", value?: ", given), "nil");
    if (id.attributes().resource_only) return;

    overload("get", text("e: quire.Entity, name: ", name), text(read, ", quire.Entity?"));
    overload("on_add", text("name: ", name, ", hook: fun(e: quire.Entity, value: ", read, ")"), "quire.Connection");
    if (!given.empty()) {
      overload("set", text("e: quire.Entity, name: ", name, ", value?: ", given), "boolean");
      components_ += field_line(id.name(), text("(", given, ")?"));
    }
    overload_loop("query", name, "quire.Entity", read);
    overload_loop("columns", name, "quire.Column", types_.spell(id.type(), TypeForm::columns, place));
  }

  std::string finish(std::span<const std::string> host_functions) {
    std::string file =
        text("---@meta\n-- Generated by Quire, for the Lua language server.\n\n---@alias quire.Name\n", names_,
             "---| string\n", types_.classes, "\n---@class quire.Components\n---@field [integer] quire.Name\n",
             components_, "\n---@class quire.Host\n");
    for (const std::string& name : host_functions) file += field_line(name, "fun(...): any");
    if (host_functions.empty()) file += "---@field [string] fun(...): any\n";
    file += "host = {}\n";
    constexpr std::string_view marker = "---@each ";
    std::string_view rest = annotated_api;
    for (std::size_t at = rest.find(marker); at != std::string_view::npos; at = rest.find(marker)) {
      file += rest.substr(0, at);
      rest.remove_prefix(at + marker.size());
      file += overloads_[rest.substr(0, rest.find('\n'))];
      rest.remove_prefix(rest.find('\n') + 1);
    }
    return file += rest;
  }

 private:
  void overload(std::string_view method, std::string_view parameters, std::string_view results) {
    overloads_[method] += text("---@overload fun(self: quire.World, ", parameters, "): ", results, "\n");
  }

  /// The server joins the results of all the overloads that match, so each need speak of only one term.
  void overload_loop(std::string_view method, std::string_view name, std::string_view ids, std::string_view value) {
    std::string before;
    std::string results = text("fun(): ", ids);
    for (const char* parameter : {"a", "b", "c", "d"}) {
      overload(method, text(before, parameter, ": ", name, ", ...: quire.Term"), text(results, ", ", value));
      before += text(parameter, ": quire.Name, ");
      results += ", unknown";
    }
  }

  View view_ = View::of_guest();
  TypeSpeller types_;
  std::string names_;
  std::string components_;
  std::map<std::string_view, std::string> overloads_;
};

}  // namespace
}  // namespace quire::detail::scripting

std::string quire::lua::annotations(std::span<const std::string> host_functions) {
  detail::scripting::AnnotationWriter writer;
  for (const ComponentId id : detail::View::of_guest().all()) writer.add(id);
  return writer.finish(host_functions);
}
