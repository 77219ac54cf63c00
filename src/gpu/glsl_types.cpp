#include "gpu/glsl_types.hpp"

#include <algorithm>

#include "core/support.hpp"

namespace quire::detail {
namespace {

/// GLSL's keywords and reserved words that have no digit and no capital, and the generated code's own names.
constexpr std::string_view reserved_words =
    " active asm atomic_uint attribute bool break buffer case cast centroid class coherent common const continue "
    "default "
    "defined discard do double else enum extern external false filter fixed flat float for goto half highp if in "
    "inline "
    "inout input int interface invariant layout long lowp main mediump namespace noinline noperspective out output "
    "packed "
    "partition patch precise precision public readonly resource restrict return sample sampler shared short sizeof "
    "smooth "
    "static struct subroutine superp switch template this true typedef uint uniform union unsigned using varying void "
    "volatile while writeonly ";

/// The stems of its other keywords, such as vec3, mat2x4, sampler2D and subpassInput.
bool is_builtin_type(std::string_view name) {
  for (const std::string_view prefix : {"", "b", "d", "f", "h", "i", "u"}) {
    if (!name.starts_with(prefix)) continue;
    for (const std::string_view stem : {"vec", "mat", "sampler", "image", "texture", "subpass"}) {
      const std::string_view rest = name.substr(prefix.size());
      if (rest.size() <= stem.size() || !rest.starts_with(stem)) continue;
      const char next = rest[stem.size()];
      if ((next >= '1' && next <= '4') || (next >= 'A' && next <= 'Z')) return true;
    }
  }
  return false;
}

const TypeInfo& unwrapped(const TypeInfo& type) {
  if (type.kind == TypeKind::duration) return unwrapped(*type.element);
  return type.transparent && type.fields.size() == 1 && type.fields[0].offset == 0 ? unwrapped(*type.fields[0].type)
                                                                                   : type;
}

/// "", "d", "i" or "u" for a number that GLSL has vectors of, and otherwise null.
const char* vector_prefix(const TypeInfo& type) {
  if (type.kind == TypeKind::floating) return type.size == 4 ? "" : "d";
  if (type.size > 4) return nullptr;
  if (type.kind == TypeKind::signed_integer) return "i";
  return type.kind == TypeKind::unsigned_integer ? "u" : nullptr;
}

/// The vector or matrix type that stands for a type, or nothing.
std::string vector_name(const TypeInfo& type) {
  const std::size_t length = type.kind == TypeKind::array ? type.length : type.fields.size();
  if (length < 2 || length > 4) return {};
  const TypeInfo& element = unwrapped(type.kind == TypeKind::array ? *type.element : *type.fields[0].type);
  if (type.kind == TypeKind::array && element.kind == TypeKind::array) {
    const std::string column = vector_name(element);
    if (!column.starts_with("vec") && !column.starts_with("dvec")) return {};
    return text(column[0] == 'd' ? "d" : "", "mat", length, "x", element.length);
  }
  std::string letters;
  for (const Field& field : type.fields) {
    if (field.name.size() != 1 || field.type->kind != element.kind || field.type->size != element.size) return {};
    letters += field.name;
  }
  if (!std::string_view("xyzw").starts_with(letters) && !std::string_view("rgba").starts_with(letters)) return {};
  return vector_prefix(element) != nullptr ? text(vector_prefix(element), "vec", length) : std::string();
}

/// A value's place: its GLSL expression, and its byte offset as a constant plus what loops add.
struct Place {
  std::string variable;
  std::size_t offset = 0;
  std::string loops = {};
  int depth = 0;

  [[nodiscard]] std::string byte(std::size_t extra = 0) const {
    return text("(at + ", offset + extra, "u", loops, ")");
  }
  [[nodiscard]] std::string word(std::size_t extra = 0) const { return text("data.words[", byte(extra), " >> 2]"); }
};

std::string move_number(const TypeInfo& type, const Place& place, bool stores) {
  const std::string& value = place.variable;
  const std::string low = place.word();
  if (type.size == 8) {
    const std::string high = place.word(4);
    const bool is_double = type.kind == TypeKind::floating;
    const std::string halves = is_double ? text("unpackDouble2x32(", value, ")") : value;
    if (stores) return text(low, " = ", halves, ".x; ", high, " = ", halves, ".y;");
    return text(value, " = ", is_double ? "packDouble2x32" : "", "(uvec2(", low, ", ", high, "));");
  }
  if (type.kind == TypeKind::floating) {
    return stores ? text(low, " = floatBitsToUint(", value, ");") : text(value, " = uintBitsToFloat(", low, ");");
  }
  const std::string whole = type.kind == TypeKind::signed_integer ? text("int(", low, ")") : low;
  if (type.size == 4) return stores ? text(low, " = uint(", value, ");") : text(value, " = ", whole, ";");
  const std::string bits = text("int(", place.byte(), " & 3u) * 8, ", type.size * 8);
  if (stores) return text(low, " = bitfieldInsert(", low, ", uint(", value, "), ", bits, ");");
  return text(value, " = bitfieldExtract(", whole, ", ", bits, ")", type.kind == TypeKind::boolean ? " != 0u;" : ";");
}

/// The members' names, told apart where two would be spelled alike.
std::vector<std::string> member_names(const TypeInfo& type) {
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const Field& field : type.fields) {
    std::string name = glsl_identifier(field.name);
    while (!taken.insert(name).second) name += text(names.size());
    names.push_back(name);
  }
  return names;
}

void move_value(const TypeInfo& wrapped, const Place& place, bool stores, std::string& code) {
  const TypeInfo& type = unwrapped(wrapped);
  if (type.kind == TypeKind::structure) {
    const std::vector<std::string> names = member_names(type);
    for (std::size_t i = 0; i < names.size(); ++i) {
      const Field& field = type.fields[i];
      const Place member{text(place.variable, ".", names[i]), place.offset + field.offset, place.loops, place.depth};
      move_value(*field.type, member, stores, code);
    }
  } else if (type.kind == TypeKind::array) {
    const std::string index = text("i", place.depth);
    code += text("  for (uint ", index, " = 0u; ", index, " < ", type.length, "u; ++", index, ") {\n");
    move_value(*type.element,
               {text(place.variable, "[", index, "]"), place.offset,
                text(place.loops, " + ", index, " * ", type.element->size, "u"), place.depth + 1},
               stores, code);
    code += "  }\n";
  } else if (type.kind == TypeKind::entity) {
    const std::string low = place.word();
    const std::string high = place.word(4);
    const std::string& id = place.variable;
    code += stores ? text("  ", low, " = (", id, ".index & 0xffffffu) | ", id, ".generation << 24; ", high, " = ", id,
                          ".generation >> 8 & 0xffffu;\n")
                   : text("  ", id, " = Entity(", low, " & 0xffffffu, ", low, " >> 24 | ", high, " << 8);\n");
  } else {
    code += text("  ", move_number(type, place, stores), "\n");
  }
}

std::string camel_case(std::string_view name) {
  std::string joined;
  bool starts_word = true;
  for (const char letter : name) {
    if (letter != '_')
      joined += starts_word && letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 32) : letter;
    starts_word = letter == '_';
  }
  return glsl_identifier(joined);
}

}  // namespace

std::string glsl_identifier(std::string_view name) {
  std::string made;
  for (const char letter : name.substr(0, 200)) {
    const bool kept =
        (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9');
    // GLSL keeps two underscores in a row for itself.
    if (kept || !made.ends_with('_')) made += kept ? letter : '_';
  }
  if (made.empty() || (made[0] >= '0' && made[0] <= '9') || made.starts_with("gl_") || made.starts_with("GL_") ||
      made.starts_with("quire_") || made == "VULKAN") {
    made = text("v", made);
  }
  const bool reserved = reserved_words.find(text(" ", made, " ")) != std::string_view::npos || is_builtin_type(made);
  return reserved && !made.ends_with('_') ? made + '_' : made;
}

Result<std::string> GlslTypes::declare(const TypeInfo& wrapped, const std::string& path, std::string_view hint) {
  const TypeInfo& type = unwrapped(wrapped);
  switch (type.kind) {
    case TypeKind::boolean:
      return std::string("bool");
    case TypeKind::entity:
      return std::string("Entity");
    case TypeKind::floating:
      uses_doubles_ = uses_doubles_ || type.size == 8;
      return std::string(type.size == 8 ? "double" : "float");
    case TypeKind::signed_integer:
    case TypeKind::unsigned_integer:
      return std::string(type.size == 8 ? "uvec2" : type.kind == TypeKind::signed_integer ? "int" : "uint");
    case TypeKind::structure:
      return declare_struct(type, path, hint);
    case TypeKind::array: {
      if (type.length == 0) break;
      Result<std::string> element = declare(*type.element, path + "[]", hint);
      if (!element) return element;
      if (std::string vector = vector_name(type); !vector.empty()) return vector;
      // The outer length comes first.
      return element->insert(std::min(element->find('['), element->size()), text("[", type.length, "]"));
    }
    case TypeKind::opaque:
      return Error(ErrorCode::incompatible,
                   text(path, " has no description, so a shader cannot know its fields. Give it one"));
    default:
      break;
  }
  return Error(ErrorCode::incompatible,
               text(path, " has no GLSL type. A shader takes numbers, bools, entities, arrays and structs of those"));
}

Result<std::string> GlslTypes::declare_struct(const TypeInfo& type, const std::string& path, std::string_view hint) {
  if (const auto known = structs_.find(&type); known != structs_.end()) return known->second;
  if (type.fields.empty()) return Error(ErrorCode::incompatible, text(path, " lists no field for a shader to use"));
  const std::vector<std::string> names = member_names(type);
  std::string members;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Field& field = type.fields[i];
    if (field.offset % std::min<std::size_t>(field.type->alignment, 4) != 0) {
      return Error(ErrorCode::incompatible,
                   text(path, ".", field.name, " is not aligned, so a shader cannot reach it"));
    }
    Result<std::string> member = declare(*field.type, text(path, ".", field.name), text(hint, "_", names[i]));
    if (!member) return member;
    members += text(" ", *member, " ", names[i], ";");
  }
  if (std::string vector = vector_name(type); !vector.empty()) return vector;

  std::string name = camel_case(hint);
  while (name == "Entity" || !taken_.insert(name).second) name += "Type";
  declarations_ += text("struct ", name, " {", members, " };\n");
  return structs_[&type] = name;
}

std::string GlslTypes::load(const TypeInfo& type, const std::string& variable) const {
  std::string code;
  move_value(type, {variable}, false, code);
  return code;
}

std::string GlslTypes::store(const TypeInfo& type, const std::string& variable) const {
  std::string code;
  move_value(type, {variable}, true, code);
  return code;
}

}  // namespace quire::detail
