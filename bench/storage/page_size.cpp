// Shows what the limit on a page's rows costs, beside the default.

#include <functional>
#include <string>

#include "harness/harness.hpp"
#include "storage/suite.hpp"

namespace bench {
namespace {

void compare_page_sizes(Report& report, const char* row, Setting setting) {
  std::vector<Contestant> contestants{{"default", std::bind_front(quire_suite, setting)}};
  for (const std::uint32_t rows : {8, 64, 256, 1024, 4096}) {
    setting.page_rows = rows;
    contestants.push_back({std::to_string(rows) + " rows", std::bind_front(quire_suite, setting)});
  }
  const std::vector<Figure> figures = report.race(row, contestants);
  for (std::size_t i = 1; i < figures.size(); ++i) report.judge(row, figures[i], figures[0], "ns", std::nullopt);
}

void measure_page_size(Report& report) {
  compare_page_sizes(report, "page_size/iterate_1m", {Work::iterate, million});
  compare_page_sizes(report, "page_size/spawn", {Work::spawn});
  compare_page_sizes(report, "page_size/churn_frame", {Work::churn_frame});
  compare_page_sizes(report, "page_size/add_remove_paged", {Work::add_remove_paged});
}

const Registration page_size_row{{"page_size", measure_page_size}};

}  // namespace
}  // namespace bench
