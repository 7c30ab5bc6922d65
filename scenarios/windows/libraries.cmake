# The targets that barq's find_package calls would give, for Windows.
foreach(package Boost date fmt LibArchive nlohmann_json ONNX OpenCL Protobuf yaml-cpp ZLIB)
  file(CONFIGURE OUTPUT ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${package}Config.cmake CONTENT "")
  file(CONFIGURE OUTPUT ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${package}ConfigVersion.cmake
    CONTENT "set(PACKAGE_VERSION_COMPATIBLE TRUE)")
endforeach()

# The host's own copies of headers that are the same on every system.
set(headers ${CMAKE_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${headers}/onnx)
foreach(name boost CL date fmt nlohmann onnx/onnx_pb.h xxhash.h)
  if(NOT EXISTS ${headers}/${name})
    file(CREATE_LINK /usr/include/${name} ${headers}/${name} SYMBOLIC)
  endif()
endforeach()
set(BARQ_XXHASH_INCLUDE_DIR ${headers} CACHE PATH "")

function(header_library name)
  add_library(${name} INTERFACE IMPORTED)
  target_include_directories(${name} INTERFACE ${headers})
  target_compile_definitions(${name} INTERFACE ${ARGN})
endfunction()

function(source_library name include)
  list(TRANSFORM ARGN PREPEND ${sources}/)
  file(GLOB files ${ARGN})
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${files})
  target_include_directories(${name} SYSTEM PUBLIC ${include})
  target_compile_options(${name} PRIVATE -w)
endfunction()

header_library(Boost::headers)
header_library(nlohmann_json::nlohmann_json)
header_library(ZLIB::ZLIB)
target_link_libraries(ZLIB::ZLIB INTERFACE z)

source_library(fmt ${headers} fmt/src/format.cc)
add_library(fmt::fmt ALIAS fmt)

source_library(program_options ${headers} boost/libs/program_options/src/*.cpp)
target_compile_definitions(program_options PRIVATE BOOST_BIND_GLOBAL_PLACEHOLDERS)
add_library(Boost::program_options ALIAS program_options)

source_library(yaml-cpp ${sources}/yaml-cpp/include yaml-cpp/src/*.cpp)
target_compile_definitions(yaml-cpp PUBLIC YAML_CPP_STATIC_DEFINE)
add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)

source_library(date_tz ${headers} date/src/tz.cpp)
target_compile_definitions(date_tz PUBLIC ONLY_C_LOCALE=1)
target_compile_features(date_tz PRIVATE cxx_std_20)
add_library(date::date-tz ALIAS date_tz)

source_library(utf8proc ${sources}/utf8proc utf8proc/utf8proc.c)
target_compile_definitions(utf8proc PUBLIC UTF8PROC_STATIC)
set(UTF8PROC_INCLUDE_DIR ${sources}/utf8proc CACHE PATH "")
set(UTF8PROC_LIBRARY utf8proc)

# win-iconv, which GLib carries, maps iconv to Windows' code pages.
file(CONFIGURE OUTPUT ${headers}/iconv.h CONTENT [[
#include <stddef.h>
typedef void* iconv_t;
extern "C" iconv_t iconv_open(const char*, const char*);
extern "C" size_t iconv(iconv_t, char**, size_t*, char**, size_t*);
extern "C" int iconv_close(iconv_t);
]])
source_library(win_iconv ${headers} glib/glib/win_iconv.c)
target_link_libraries(utf8proc INTERFACE win_iconv)

set(protobuf_BUILD_TESTS OFF CACHE BOOL "")
set(protobuf_BUILD_PROTOC_BINARIES OFF CACHE BOOL "")
set(protobuf_INSTALL OFF CACHE BOOL "")
set(protobuf_WITH_ZLIB OFF CACHE BOOL "")
add_subdirectory(${sources}/protobuf protobuf EXCLUDE_FROM_ALL SYSTEM)
add_custom_command(OUTPUT ${headers}/onnx/onnx.pb.cc ${headers}/onnx/onnx.pb.h
  COMMAND protoc --cpp_out=lite:${headers} -I/usr/include /usr/include/onnx/onnx.proto)
add_library(onnx_proto STATIC ${headers}/onnx/onnx.pb.cc)
target_include_directories(onnx_proto SYSTEM PUBLIC ${headers})
target_link_libraries(onnx_proto PUBLIC libprotobuf-lite)

# These do little of the work, so they are built in the quickest way.
set_target_properties(program_options yaml-cpp libprotobuf-lite PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set(unmergeable arenaz_sampler.cc generated_message_tctable_lite.cc inlined_string_field.cc io/io_win32.cc
  stubs/common.cc)
list(TRANSFORM unmergeable PREPEND ${sources}/protobuf/src/google/protobuf/)
set_source_files_properties(${unmergeable} TARGET_DIRECTORY libprotobuf-lite PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
foreach(library program_options yaml-cpp libprotobuf-lite onnx_proto date_tz)
  target_compile_options(${library} PRIVATE -O0 -w -Wa,-mbig-obj)
endforeach()

source_library(bzip2 ${sources}/bzip2 bzip2/blocksort.c bzip2/bzlib.c bzip2/*compress.c bzip2/*table.c bzip2/huffman.c)
source_library(zstd ${sources}/zstd/lib zstd/lib/common/*.c zstd/lib/decompress/*.c)
target_compile_definitions(zstd PRIVATE ZSTD_DISABLE_ASM)

# Of xz and libarchive, only the readers that barq calls. Their own builds take minutes to configure.
set(lzma_files check/check.c check/crc*_fast.c check/crc*_table.c check/sha256.c common/common.c common/block_util.c
  common/*_common.c common/vli_size.c common/index_hash.c delta/delta_common.c simple/simple_coder.c simple/x86.c
  */*_decoder.c)
list(TRANSFORM lzma_files PREPEND xz/src/liblzma/)
source_library(lzma ${sources}/xz/src/liblzma/api ${lzma_files})
foreach(folder check common delta lz lzma rangecoder simple ../common)
  target_include_directories(lzma PRIVATE ${sources}/xz/src/liblzma/${folder})
endforeach()
target_compile_definitions(lzma PUBLIC LZMA_API_STATIC PRIVATE HAVE_INTTYPES_H HAVE_STDBOOL_H HAVE_STDINT_H
  HAVE_CHECK_CRC32 HAVE_CHECK_CRC64 HAVE_CHECK_SHA256 HAVE_DECODER_DELTA HAVE_DECODER_LZMA1 HAVE_DECODER_LZMA2
  HAVE_DECODER_X86)

set(archive_files acl check_magic cryptor entry entry_sparse entry_xattr hmac ppmd8 rb read read_add_passphrase
  read_open_filename read_open_memory read_support_filter_bzip2 read_support_filter_gzip read_support_filter_xz
  read_support_filter_zstd read_support_format_empty read_support_format_raw read_support_format_tar
  read_support_format_zip random string string_sprintf util virtual windows)
list(TRANSFORM archive_files REPLACE ".+" "libarchive/libarchive/archive_\\0.c")
source_library(archive ${sources}/libarchive/libarchive ${archive_files})
# libarchive spells names in the locale's code page, and this C runtime has no locale in UTF-8.
file(CONFIGURE OUTPUT ${headers}/archive_config.h CONTENT [[
#include "${sources}/libarchive/contrib/android/config/windows_host.h"
#include <locale.h>
#define setlocale(category, name) ".utf8"
]])
target_compile_definitions(archive PUBLIC LIBARCHIVE_STATIC PRIVATE
  __LIBARCHIVE_CONFIG_H_INCLUDED PLATFORM_CONFIG_H="${headers}/archive_config.h"
  HAVE_ZLIB_H HAVE_LIBZ HAVE_BZLIB_H HAVE_LIBBZ2 HAVE_LZMA_H HAVE_LIBLZMA HAVE_ZSTD_H HAVE_LIBZSTD)
target_link_libraries(archive PRIVATE bzip2 lzma zstd z bcrypt)
add_library(LibArchive::LibArchive ALIAS archive)

# OpenCL.dll comes with a driver. It is loaded at its first use, so that barq.exe starts without one.
file(READ /usr/include/CL/cl.h declarations)
string(REGEX MATCHALL "\ncl[A-Z][A-Za-z0-9]+" functions "${declarations}")
list(REMOVE_DUPLICATES functions)
string(JOIN "" exports ${functions})
file(CONFIGURE OUTPUT opencl.def CONTENT "LIBRARY OpenCL.dll\nEXPORTS${exports}\n")
if(NOT EXISTS ${CMAKE_BINARY_DIR}/libopencl.a)
  execute_process(COMMAND x86_64-w64-mingw32-dlltool --input-def opencl.def --output-delaylib libopencl.a
    WORKING_DIRECTORY ${CMAKE_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)
endif()
header_library(OpenCL::OpenCL)
target_link_libraries(OpenCL::OpenCL INTERFACE ${CMAKE_BINARY_DIR}/libopencl.a)
