find_path(BARQ_DYGRAPHS_DIR dygraph.min.js PATHS /usr/share/javascript/dygraphs /usr/local/share/javascript/dygraphs
  DOC "The folder of dygraph.min.js and dygraph.min.css")
if(NOT BARQ_DYGRAPHS_DIR)
  message(FATAL_ERROR "dygraphs was not found: install libjs-dygraphs, or name its folder in BARQ_DYGRAPHS_DIR")
endif()

file(GLOB page_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/page/*)
set(page_source ${CMAKE_CURRENT_BINARY_DIR}/embedded_page.cpp)
add_custom_command(OUTPUT ${page_source}
  COMMAND ${CMAKE_COMMAND} -DPAGE=${CMAKE_CURRENT_LIST_DIR}/page -DDYGRAPHS=${BARQ_DYGRAPHS_DIR}
          -DOUTPUT=${page_source} -P ${CMAKE_CURRENT_LIST_DIR}/embed_page.cmake
  DEPENDS ${page_files} ${BARQ_DYGRAPHS_DIR}/dygraph.min.js ${CMAKE_CURRENT_LIST_DIR}/embed_page.cmake
  COMMENT "Embedding the report's page")
target_sources(barq_report PRIVATE ${page_source})
