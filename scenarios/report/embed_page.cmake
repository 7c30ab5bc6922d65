# Joins PAGE/report.html, the files that it names and DYGRAPHS into one page, and writes that to OUTPUT as C++.
cmake_minimum_required(VERSION 3.25)
file(READ ${PAGE}/report.html page)

string(REGEX MATCHALL "<script src=\"[^\"]+\"></script>|<link rel=\"stylesheet\" href=\"[^\"]+\">" tags "${page}")
foreach(tag ${tags})
  string(REGEX REPLACE ".*\"([^\"]+)\".*" "\\1" name "${tag}")
  if(name MATCHES "^dygraph")
    file(READ ${DYGRAPHS}/${name} text)
    # The source maps are not embedded.
    string(REGEX REPLACE "/[/*]# sourceMappingURL=[^\n]*" "" text "${text}")
  else()
    file(READ ${PAGE}/${name} text)
  endif()
  if(name MATCHES "\\.css$")
    string(REPLACE "${tag}" "<style>\n${text}</style>" page "${page}")
  else()
    string(REPLACE "${tag}" "<script>\n${text}</script>" page "${page}")
  endif()
endforeach()

string(REPLACE "@DATA@" ")page\"; }\n\nstd::string_view page_after_data() { return R\"page(" page "${page}")
file(WRITE ${OUTPUT} "#include \"report/page.hpp\"

namespace barq::scenarios {

std::string_view page_before_data() { return R\"page(${page})page\"; }

}  // namespace barq::scenarios
")
