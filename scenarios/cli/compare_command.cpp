#include <fstream>
#include <iostream>

#include "base/outputs.hpp"
#include "cli/common.hpp"
#include "report/comparison.hpp"
#include "report/text.hpp"

namespace barq::cli {
namespace {

bool is_comparison_page(const std::filesystem::path& path) {
  std::string start(1024, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), static_cast<std::streamsize>(start.size()));
  return start.find("<title>barq comparison</title>") != std::string::npos;
}

void write_comparison_page(const std::filesystem::path& path, const scenarios::Comparison& comparison, bool force) {
  std::vector<std::filesystem::path> inputs;
  for (const scenarios::ComparedRun& run : comparison.runs) {
    for (const auto& entry : std::filesystem::directory_iterator(run.folder)) {
      if (entry.is_regular_file() && !is_comparison_page(entry.path())) inputs.push_back(entry.path());
    }
  }
  base::Outputs outputs(std::move(inputs));
  outputs.claim(path, "--out", force || (is_regular_file(path) && is_comparison_page(path)));
  const std::string page = comparison_html(comparison);
  outputs.write(path, [&](std::ostream& out) { out << page; });
}

int compare_folders(const Arguments& arguments) {
  const scenarios::Comparison comparison = scenarios::compare_runs(arguments.operands());
  const auto page = arguments.text("out");
  if (page) write_comparison_page(*page, comparison, arguments.has("force"));
  warn(comparison.warnings);
  if (arguments.has("json")) {
    std::cout << comparison_json(comparison);
  } else {
    print_comparison(std::cout, comparison);
    if (page) std::cout << "\nPage: " << scenarios::printable(*page) << '\n';
  }
  return exit_done;
}

}  // namespace

Command compare_command() {
  return {.name = "compare",
          .summary = "Show runs side by side: verdicts, figures and the settings that differ",
          .details =
              "RUN is a folder that run, tune, evaluate or replay wrote. Picking the best of several is a choice made "
              "on held-out bars, so test it on later ones.",
          .operands = {"RUN..."},
          .options = {json_option(),
                      {"out", "FILE", "Also write a page with their equity curves"},
                      {"force", "", "Replace FILE even if it is no earlier comparison"}},
          .examples = {"barq compare runs/a runs/b", "barq compare runs/* --out comparison.html"},
          .run = compare_folders};
}

}  // namespace barq::cli
