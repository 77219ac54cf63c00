#include <algorithm>

#include "inspect/filter.hpp"
#include "save/json_tree.hpp"

namespace quire::detail::inspection {
namespace {

class FilterParser {
 public:
  FilterParser(std::string_view query, const std::vector<Kind>& kinds) : query_(query), kinds_(kinds) {}

  Result<Filter> parse() {
    Filter filter;
    std::size_t tests = 0;
    for (skip(" \t\r\n,"); at_ != query_.size(); skip(" \t\r\n,")) {
      filter.terms.emplace_back();
      do {
        if (++tests > max_query_tests) return refuse(at_, "a query has at most ", max_query_tests, " terms");
        Result<Test> test = parse_test();
        if (!test) return test.error();
        filter.terms.back().push_back(*std::move(test));
      } while (take("|"));
    }
    return filter;
  }

 private:
  template <class... Parts>
  [[nodiscard]] Error refuse(std::size_t at, const Parts&... parts) const {
    return {ErrorCode::invalid_argument, text("column ", at + 1, ": ", parts...)};
  }

  void skip(std::string_view letters) { at_ = std::min(query_.find_first_not_of(letters, at_), query_.size()); }

  /// Takes the symbol, and the blanks on both sides of it.
  bool take(std::string_view symbol) {
    const std::size_t before = at_;
    skip(" \t");
    const bool found = query_.substr(at_).starts_with(symbol);
    at_ = found ? at_ + symbol.size() : before;
    if (found) skip(" \t");
    return found;
  }

  /// Up to one of `ends`, or anything between two `quote`s.
  Result<std::string_view> word(std::string_view what, std::string_view ends, char quote) {
    const std::size_t start = at_;
    if (at_ != query_.size() && query_[at_] == quote) {
      const std::size_t end = query_.find(quote, start + 1);
      if (end == std::string_view::npos) return refuse(start, "this quote is never closed");
      at_ = end + 1;
      return query_.substr(start + 1, end - start - 1);
    }
    at_ = std::min(query_.find_first_of(ends, at_), query_.size());
    if (at_ == start) return refuse(start, "expected ", what);
    return query_.substr(start, at_ - start);
  }
  Result<std::string_view> name(std::string_view what) { return word(what, " \t\r\n,|!=<>.\"`", '`'); }

  /// A whole name, or else the end of just one, after a "::".
  [[nodiscard]] Result<KindId> resolve(std::string_view wanted, std::size_t at) const {
    const auto whole = std::ranges::find(kinds_, wanted, &Kind::name);
    if (whole != kinds_.end()) return static_cast<KindId>(whole - kinds_.begin());
    const std::string ending = text("::", wanted);
    std::optional<KindId> found;
    for (KindId kind = 0; kind < kinds_.size(); ++kind) {
      if (!kinds_[kind].name.ends_with(ending)) continue;
      if (found) {
        return refuse(at, "\"", excerpt(wanted), "\" may be ", kinds_[*found].name, " or ", kinds_[kind].name,
                      ". Write the whole name");
      }
      found = kind;
    }
    if (!found) return refuse(at, "there is no component \"", excerpt(wanted), "\"");
    return *found;
  }

  Result<Test> parse_test() {
    Test test{.negated = take("!")};
    const std::size_t start = at_;
    const Result<std::string_view> component = name("the name of a component");
    const Result<KindId> kind = component ? resolve(*component, start) : component.error();
    if (!kind) return kind.error();
    test.kind = *kind;
    while (take(".")) {
      const Result<std::string_view> step = name("the name of a field");
      if (!step) return step.error();
      test.path.emplace_back(*step);
    }
    test.spelling = excerpt(query_.substr(start, at_ - start));

    for (const std::string_view symbol : {"==", "!=", "<=", ">=", "=", "<", ">"}) {
      if (test.comparison.empty() && take(symbol)) test.comparison = symbol == "==" ? "=" : symbol;
    }
    if (test.comparison.empty()) {
      if (!test.path.empty()) return refuse(at_, "expected =, !=, <, <=, > or >= after ", test.spelling);
      return test;
    }
    const Kind& compared = kinds_[test.kind];
    if (compared.tag || !compared.hidden_because.empty()) {
      return refuse(start, compared.name, " cannot be compared, because ",
                    compared.tag ? "it is a tag" : compared.hidden_because);
    }
    const Result<std::string_view> literal = word("a value", " \t\r\n,|", '"');
    if (!literal) return literal.error();
    test.literal = *literal;
    return test;
  }

  std::string_view query_;
  const std::vector<Kind>& kinds_;
  std::size_t at_ = 0;
};

}  // namespace

Result<Filter> Filter::parse(std::string_view query, const std::vector<Kind>& kinds) {
  if (query.size() > max_query_size) {
    return Error(ErrorCode::limit_exceeded, text("a query has at most ", max_query_size, " bytes"));
  }
  return FilterParser(query, kinds).parse();
}

}  // namespace quire::detail::inspection
