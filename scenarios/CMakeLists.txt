find_package(Boost 1.74 REQUIRED COMPONENTS program_options)
find_package(yaml-cpp REQUIRED)
# yaml-cpp 0.7 exports its target without a namespace.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS bench/*.cpp config/*.cpp study/*.cpp report/*.cpp export/*.cpp)
add_library(barq_scenarios STATIC ${sources})
target_include_directories(barq_scenarios PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(barq_scenarios PUBLIC BARQ_VERSION="${PROJECT_VERSION}")
target_link_libraries(barq_scenarios
  PUBLIC barq::agent fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE yaml-cpp::yaml-cpp Boost::headers Threads::Threads)

if(BARQ_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
endif()
if(BARQ_MPI AND MPI_CXX_FOUND)
  target_link_libraries(barq_scenarios PRIVATE MPI::MPI_CXX)
  target_compile_definitions(barq_scenarios PUBLIC BARQ_HAS_MPI)
endif()

include(report/report.cmake)
include(export/export.cmake)

# Each cli/NAME_command.cpp is a command of the program.
file(GLOB command_files CONFIGURE_DEPENDS cli/*_command.cpp)
list(TRANSFORM command_files REPLACE ".*/(.*)\\.cpp" "BARQ_COMMAND(\\1)")
list(JOIN command_files "\n" command_list)
file(CONFIGURE OUTPUT commands.inc CONTENT "${command_list}\n")

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(barq ${cli_sources})
target_include_directories(barq PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(barq PRIVATE barq_scenarios Boost::program_options)
set_target_properties(barq PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The program finds the ready-made scenarios from its own place, so an installed tree can move.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_DATADIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE data_dir)
target_compile_definitions(barq PRIVATE BARQ_SCENARIOS_FROM_PROGRAM="${data_dir}/barq/scenarios")
