#include "save/forms.hpp"

namespace quire::detail {

Result<Document> read_document(ByteSpan input, Budget& budget) {
  if (input.empty()) return Error(ErrorCode::corrupt, "it is empty");
  Result<Document> document = is_binary(input) ? read_binary(input, budget) : read_json(as_chars(input), budget);
  if (!document) return document;
  if (const Result<void> checked = check_document(*document, budget); !checked) return checked.error();
  return document;
}

Result<SaveOptions> resolve_format(SaveOptions options, const std::filesystem::path& path) {
  if (options.format == SaveFormat::automatic) {
    std::string name = text(path.filename());
    for (char& letter : name) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    options.format = name.ends_with(".json") ? SaveFormat::json : SaveFormat::binary;
  }
  if (options.compress && options.format == SaveFormat::json) {
    return Error(ErrorCode::invalid_argument, "only the binary form can be compressed");
  }
  return options;
}

Result<void> write_document(const Document& document, const SaveOptions& options, Budget& budget, Bytes& out) {
  out.clear();
  return options.format == SaveFormat::json ? write_json(document, budget, out)
                                            : write_binary(document, options.compress, out);
}

Error newer_format_error(std::uint64_t version) {
  return {ErrorCode::too_new, text("it has format version ", version, ", which is newer than the version ",
                                   file_format_version, " that this Quire reads")};
}

}  // namespace quire::detail
