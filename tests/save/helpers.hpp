#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "save/forms.hpp"
#include "save/sample.hpp"
#include "support/files.hpp"

namespace sample {

using quire::ErrorCode;
using quire::SaveFormat;
using quire::World;
using quire::detail::as_byte_span;
using quire::detail::as_chars;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

template <class Source>
std::string saved(const Source& source, SaveFormat format = SaveFormat::json, bool compress = false) {
  std::vector<std::byte> bytes;
  static_cast<void>(*quire::save_memory(source, bytes, {format, compress}));
  return std::string(as_chars(bytes));
}

inline quire::Result<quire::LoadReport> load(World& world, std::string_view file,
                                             const quire::LoadOptions& options = {}) {
  return quire::load_memory(world, as_byte_span(file), options);
}

inline quire::Result<quire::LoadReport> merge(World& world, std::string_view file) {
  return quire::merge_memory(world, as_byte_span(file));
}

/// The message of an error that has that code, and otherwise a note that no test expects.
template <class T>
std::string refusal(const quire::Result<T>& result, ErrorCode code) {
  if (result) return "(no error)";
  if (result.error().code() != code) ADD_FAILURE() << "wrong code for: " << result.error().message();
  return result.error().message();
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  EXPECT_THAT(text, HasSubstr(std::string(from)));
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

template <class Range>
std::vector<Entity> listed(const Range& range) {
  return {range.begin(), range.end()};
}

/// Runs each test on the binary form and on the text form.
class BothForms : public testing::TestWithParam<SaveFormat> {
 protected:
  /// A file that was written as JSON, in the form under test.
  static std::string file(const std::string& json) {
    if (GetParam() == SaveFormat::json) return json;
    quire::detail::Budget budget;
    quire::detail::Bytes bytes;
    *write_document(*quire::detail::read_document(as_byte_span(json), budget), {GetParam()}, budget, bytes);
    return std::string(as_chars(bytes));
  }
};

#define SAMPLE_TEST_BOTH_FORMS(Suite)                                                      \
  using Suite = BothForms;                                                                 \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(SaveFormat::binary, SaveFormat::json), \
                           [](const auto& form) { return form.param == SaveFormat::json ? "json" : "binary"; })

class Folder {
 public:
  Folder() : path_(support::temporary_path()) { std::filesystem::create_directory(path_); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path_); }

  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }
  [[nodiscard]] std::ptrdiff_t count() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }

 private:
  std::filesystem::path path_;
};

inline std::string contents(const std::filesystem::path& path) {
  std::ostringstream stream;
  stream << std::ifstream(path, std::ios::binary).rdbuf();
  return stream.str();
}

}  // namespace sample
