find_package(Boost 1.74 REQUIRED COMPONENTS program_options)
find_package(PkgConfig REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8>=10.40)
pkg_check_modules(turbojpeg REQUIRED IMPORTED_TARGET libturbojpeg)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

file(GLOB sources CONFIGURE_DEPENDS common/*.cpp)
add_library(examples_common STATIC ${sources})
target_include_directories(examples_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(examples_common PUBLIC barq::nn fmt::fmt nlohmann_json::nlohmann_json Boost::program_options)

file(GLOB sources CONFIGURE_DEPENDS gpt/*.cpp)
add_executable(gpt ${sources})
target_link_libraries(gpt PRIVATE examples_common PkgConfig::pcre2)

file(GLOB sources CONFIGURE_DEPENDS resnet/*.cpp)
add_executable(resnet ${sources})
target_link_libraries(resnet PRIVATE examples_common PNG::PNG ZLIB::ZLIB PkgConfig::turbojpeg)

add_custom_target(barq_examples DEPENDS gpt resnet)
