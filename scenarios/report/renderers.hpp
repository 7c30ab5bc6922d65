#pragma once

#include <sstream>

#include "report/html.hpp"
#include "report/summary.hpp"
#include "study/store/folder_store.hpp"

namespace barq::scenarios {

inline Renderers renderers() {
  return {[](const Result& result) { return report_html(result); },
          [](const Result& result) {
            std::ostringstream text;
            print_summary(text, result);
            return text.str();
          }};
}

}  // namespace barq::scenarios
