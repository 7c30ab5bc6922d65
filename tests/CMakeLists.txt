find_package(Catch2 REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(barq_test_support STATIC ${support_sources})
target_include_directories(barq_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(barq_test_support PUBLIC barq::kernels Catch2::Catch2 fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(barq_test_support PRIVATE BARQ_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# It holds Catch2's runner, which must be included first and is slow to optimise.
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS "$<$<CONFIG:Release,Checked>:-O0;-fno-sanitize=all>")

# One program, test_NAME, from every source under tests/NAME. It also sees the internals of the library it tests.
function(barq_test_program name library)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(test_${name} ${sources})
  # Catch2's macros are slow to optimise, and the tests spend their time in the libraries.
  target_compile_options(test_${name} PRIVATE -O0)
  target_include_directories(test_${name} PRIVATE $<TARGET_PROPERTY:${library},INCLUDE_DIRECTORIES>)
  target_link_libraries(test_${name} PRIVATE barq_test_support ${library})
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

barq_test_program(kernels barq_kernels)
barq_test_program(env barq_env)
barq_test_program(nn barq_nn)
barq_test_program(agent barq_agent)
barq_test_program(scenarios barq_scenarios)

if(EXISTS /etc/OpenCL/vendors/pocl.icd)
  foreach(case folder offered kept read_only)
    add_test(NAME loader_${case} COMMAND test_kernels [loader_${case}])
  endforeach()
endif()

# The manual's example fails unless it learns.
add_executable(classifier ${PROJECT_SOURCE_DIR}/nn/examples/classifier.cpp)
target_link_libraries(classifier PRIVATE barq::nn)
add_test(NAME classifier COMMAND classifier)

# For python/test_torch_parity.py.
add_executable(train_and_print parity/train_and_print.cpp)
target_link_libraries(train_and_print PRIVATE barq_scenarios)

add_executable(bench_read_bars EXCLUDE_FROM_ALL bench/read_bars.cpp)
target_link_libraries(bench_read_bars PRIVATE barq::env_host fmt::fmt)
