find_package(Boost 1.74 REQUIRED COMPONENTS program_options)
find_package(yaml-cpp REQUIRED)
# yaml-cpp 0.7 exports its target without a namespace.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

# The parts of the program, each made of one folder. None is installed.
function(barq_part name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(barq_${name} STATIC ${sources})
  target_link_libraries(barq_${name} PUBLIC ${ARGN} PRIVATE Boost::headers)
endfunction()

barq_part(config barq::agent fmt::fmt nlohmann_json::nlohmann_json)
target_include_directories(barq_config PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(barq_config PUBLIC BARQ_VERSION="${PROJECT_VERSION}")
target_link_libraries(barq_config PRIVATE yaml-cpp::yaml-cpp)
barq_part(study barq_config Threads::Threads)
barq_part(report barq_study)
barq_part(export barq_report)
barq_part(bench barq_config)
add_library(barq_scenarios INTERFACE)
target_link_libraries(barq_scenarios INTERFACE barq_report barq_export barq_bench)

if(BARQ_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
endif()
if(BARQ_MPI AND MPI_CXX_FOUND)
  target_link_libraries(barq_study PRIVATE MPI::MPI_CXX)
  target_compile_definitions(barq_study PUBLIC BARQ_HAS_MPI)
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

if(BARQ_BUILD_PYTHON)
  add_subdirectory(python)
endif()
