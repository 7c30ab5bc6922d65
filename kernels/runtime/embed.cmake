# Writes FILES into OUTPUT, a C++ table keyed by each file's path below ROOT, or below its include/ folder.
set(table "")
foreach(path ${FILES})
  file(READ ${path} text)
  cmake_path(RELATIVE_PATH path BASE_DIRECTORY ${ROOT} OUTPUT_VARIABLE name)
  string(REGEX REPLACE "^.*/include/" "" name ${name})
  string(APPEND table "    {\"${name}\", R\"opencl(${text})opencl\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"sources.hpp\"

namespace barq::kernels {

std::span<const EmbeddedSource> embedded_sources() {
  // Measuring the texts instead would exceed Clang's limit for a constant expression.
  using std::string_view_literals::operator\"\"sv;
  static constexpr EmbeddedSource table[] = {
${table}  };
  return table;
}

}  // namespace barq::kernels
")
