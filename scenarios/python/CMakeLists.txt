find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
set(CMAKE_UNITY_BUILD OFF)  # for nanobind's own sources
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(_core PRIVATE barq_report)
# Other modules of the process may bring their own versions of barq's libraries.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_core PROPERTIES UNITY_BUILD ON)

# The component `python` is the wheel: the package, and under pip the program with its ready-made scenarios.
set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
file(GLOB package CONFIGURE_DEPENDS barq/*.py barq/*.pyi barq/py.typed)
file(GLOB ready_made CONFIGURE_DEPENDS ../*.yaml)
install(TARGETS _core DESTINATION barq ${in_wheel})
install(FILES ${package} DESTINATION barq ${in_wheel})
install(FILES ${ready_made} DESTINATION barq/scenarios ${in_wheel})
if(SKBUILD)
  install(TARGETS barq DESTINATION ${SKBUILD_SCRIPTS_DIR} ${in_wheel})
  install(FILES ${ready_made} DESTINATION ${SKBUILD_DATA_DIR}/share/barq/scenarios ${in_wheel})
endif()
