#pragma once

#include <quire/guest.hpp>

#include "save/helpers.hpp"

namespace guest_test {

using quire::ComponentId;
using quire::Entity;
using quire::ErrorCode;
using quire::Manifest;
using quire::Result;
using quire::World;
using sample::refusal;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

inline const std::filesystem::path fixtures = QUIRE_FIXTURES;

/// A folder of manifests. Registration lasts for the process, so each test's main package has an id of its own.
class Files : public testing::Test {
 protected:
  void write_raw(const std::string& name, const std::string& contents) const {
    std::filesystem::create_directories((folder / name).parent_path());
    std::filesystem::remove(folder / name);
    std::ofstream(folder / name, std::ios::binary) << contents;
  }

  /// `body` starts on line 2.
  void write(const std::string& name, const std::string& body, const std::string& package_id = "") const {
    const std::string id_key = package_id.empty() ? "" : ", id = '" + package_id + "'";
    write_raw(name, "package = { name = 'Part', version = '1'" + id_key + " }\n" + body);
  }

  Result<Manifest> load(const std::string& body, const quire::ManifestOptions& options = {}) const {
    write("quire.toml", body, id);
    return quire::load_manifest(folder / "quire.toml", options);
  }

  /// The message of the error, without the folder, and with "ID" for the package's id.
  std::string error_of(const std::string& body, ErrorCode code) const {
    std::string message = refusal(load(body), code);
    for (const auto& [from, to] : {std::pair((folder / "").generic_string(), ""), {id, "ID"}}) {
      if (message.find(from) != std::string::npos) message = sample::replaced(message, from, to);
    }
    return message;
  }

  static inline int tests_begun = 0;
  const std::string id = "package" + std::to_string(++tests_begun);
  sample::Folder folder;
};

template <class T>
T default_value(ComponentId component) {
  World world;
  return *static_cast<const T*>(world.ensure(world.spawn(), component));
}

inline std::vector<std::string> names_in(const std::vector<quire::manifest::Concept::Entry>& entries) {
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const auto& entry : entries) names.emplace_back(entry.component.name());
  return names;
}

/// `count` copies of `line`, each with its number for "#" and the next number for "+".
inline std::string numbered(const std::string& line, int count) {
  std::string lines;
  for (int i = 0; i < count; ++i) {
    for (const char c : line)
      lines += c == '#' ? std::to_string(i) : c == '+' ? std::to_string(i + 1) : std::string(1, c);
  }
  return lines;
}

}  // namespace guest_test
