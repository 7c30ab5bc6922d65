# Writes every .cl file under ROOT into OUTPUT, a C++ table keyed by the path below ROOT.
file(GLOB_RECURSE names RELATIVE ${ROOT} ${ROOT}/*.cl)
set(table "")
foreach(name ${names})
  file(READ ${ROOT}/${name} text)
  string(APPEND table "    {\"${name}\", R\"opencl(${text})opencl\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"sources.hpp\"

namespace barq::kernels {

std::span<const EmbeddedSource> embedded_sources() {
  static constexpr EmbeddedSource table[] = {
${table}  };
  return table;
}

}  // namespace barq::kernels
")
