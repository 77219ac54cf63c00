#include "net_enet/trust.hpp"

#include <openssl/x509v3.h>

#include <algorithm>

#include "net_enet/fingerprint.hpp"
#include "net_enet/key_files.hpp"
#include "net_enet/tls.hpp"

namespace quire::detail::replication {
namespace {

std::string in_lower_case(std::string_view name) {
  std::string lower(name);
  for (char& letter : lower) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return lower;
}

struct KnownServer {
  /// Empty if the file does not name the server.
  std::string fingerprint{};
  std::size_t line = 0;
  bool file_ends_in_line = false;
};

/// The last line about the server counts.
Result<KnownServer> find_known(const std::filesystem::path& file, std::string_view server) {
  const Result<std::string> contents = read_text(file);
  if (!contents && contents.error().code() == ErrorCode::not_found) return KnownServer{};
  if (!contents) return contents.error();
  KnownServer known{.file_ends_in_line = !contents->empty() && contents->back() != '\n'};
  std::string_view rest = *contents;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    line = line.substr(0, line.find('#'));
    line.remove_prefix(std::min(line.find_first_not_of(" \t\r"), line.size()));
    if (line.empty()) continue;
    const std::string_view name = line.substr(0, line.find_first_of(" \t"));
    const std::optional<std::string> fingerprint = parse_fingerprint(line.substr(name.size()));
    if (!fingerprint || name.find(':') == std::string_view::npos) {
      return Error(ErrorCode::corrupt, text(file.string(), ":", number, ": expected ADDRESS:PORT and a fingerprint ",
                                            "of 64 hexadecimal digits. Mend or remove that line"));
    }
    if (in_lower_case(name) == server) known = {*fingerprint, number, known.file_ends_in_line};
  }
  return known;
}

Result<void> require_certificate(SSL_CTX& context, const net::EnetClientOptions& options) {
  const std::string& name = options.host_name;
  X509_VERIFY_PARAM* wanted = SSL_CTX_get0_param(&context);
  X509_VERIFY_PARAM_set_hostflags(wanted, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  if (X509_VERIFY_PARAM_set1_ip_asc(wanted, name.c_str()) != 1 &&
      X509_VERIFY_PARAM_set1_host(wanted, name.data(), name.size()) != 1) {
    return openssl_error(ErrorCode::invalid_argument, "host_name is not the name of a host");
  }
  const std::string file = options.authorities.string();
  if ((file.empty() ? SSL_CTX_set_default_verify_paths(&context) : SSL_CTX_load_verify_file(&context, file.c_str())) !=
      1) {
    return openssl_error(ErrorCode::io, text("cannot read PEM certificates from ", file.empty() ? "the system" : file));
  }
  ERR_clear_error();
  return {};
}

}  // namespace

Result<Trust> Trust::from(const net::EnetClientOptions& options, bool on_loopback) {
  if (!on_loopback && options.fingerprint.empty() && options.host_name.empty() && options.known_servers.empty()) {
    return Error(ErrorCode::invalid_argument,
                 text(options.address, " is not on loopback, so the server must prove who it is. Set fingerprint, ",
                      "host_name or known_servers"));
  }
  if (options.host_name.empty() && !options.authorities.empty()) {
    return Error(ErrorCode::invalid_argument, "authorities vouch for a name, so set host_name too");
  }
  Trust trust;
  trust.host_name_ = options.host_name;
  trust.known_servers_ = options.known_servers;
  trust.server_ = text(in_lower_case(options.address), ":", options.port);
  if (!options.fingerprint.empty()) {
    const std::optional<std::string> fingerprint = parse_fingerprint(options.fingerprint);
    if (!fingerprint) {
      return Error(ErrorCode::invalid_argument,
                   text("a fingerprint is 64 hexadecimal digits, not \"", options.fingerprint.substr(0, 100), "\""));
    }
    trust.fingerprint_ = *fingerprint;
  }
  if (!options.known_servers.empty()) {
    if (const Result<KnownServer> known = find_known(options.known_servers, trust.server_); !known)
      return known.error();
  }
  Result<SslContext> context = make_tls_context();
  if (!context) return context.error();
  trust.context_ = *std::move(context);
  if (!options.host_name.empty()) {
    if (const Result<void> required = require_certificate(*trust.context_, options); !required) return required.error();
  }
  return trust;
}

Result<std::string> Trust::check(const SSL& connection) const {
  const X509* certificate = SSL_get0_peer_certificate(&connection);
  if (certificate == nullptr) return Error(ErrorCode::forbidden, "has no certificate");
  Result<std::string> fingerprint = fingerprint_of(*certificate);
  if (!fingerprint) return fingerprint;
  if (!fingerprint_.empty() && *fingerprint != fingerprint_) {
    return Error(ErrorCode::forbidden, text("has the fingerprint ", *fingerprint, ", not ", fingerprint_,
                                            ". It has another key, or someone is posing as it"));
  }
  if (const long verdict = SSL_get_verify_result(&connection); !host_name_.empty() && verdict != X509_V_OK) {
    return Error(ErrorCode::forbidden,
                 text("has no valid certificate for ", host_name_, ": ", X509_verify_cert_error_string(verdict)));
  }
  if (!known_servers_.empty()) {
    if (const Result<void> known = check_known(*fingerprint); !known) return known.error();
  }
  return fingerprint;
}

Result<void> Trust::check_known(const std::string& fingerprint) const {
  const Result<KnownServer> known = find_known(known_servers_, server_);
  if (!known) return Error(known.error().code(), text("cannot be checked: ", known.error().message()));
  if (known->fingerprint == fingerprint) return {};
  if (!known->fingerprint.empty() && fingerprint_.empty() && host_name_.empty()) {
    return Error(ErrorCode::forbidden,
                 text("has the fingerprint ", fingerprint, ", but ", known_servers_.string(), ":", known->line,
                      " remembers ", known->fingerprint, ". Someone may be posing as it. If its owner has changed ",
                      "the key, connect once with the new fingerprint"));
  }
  const Result<void> added =
      append_text(known_servers_, text(known->file_ends_in_line ? "\n" : "", server_, " ", fingerprint, "\n"));
  if (!added) return Error(added.error().code(), text("cannot be remembered: ", added.error().message()));
  return {};
}

}  // namespace quire::detail::replication
