# cmake -DROOT=<source folder> -DOUTPUT=<file> -P embed_headers.cmake
# Writes the definitions that host/compiler/headers.hpp declares.
set(entries "")
foreach(folder include device)
  file(GLOB_RECURSE names RELATIVE ${ROOT}/${folder} ${ROOT}/${folder}/*.hpp)
  foreach(name IN LISTS names)
    file(READ ${ROOT}/${folder}/${name} text)
    string(APPEND entries "{\"${name}\", R\"heddle_header(${text})heddle_header\"},\n")
  endforeach()
endforeach()
string(SHA256 digest "${entries}")

file(WRITE ${OUTPUT} "#include \"compiler/headers.hpp\"

namespace heddle {
constexpr Header headers[] = {
${entries}};
std::span<const Header> embedded_headers() { return headers; }
const char* embedded_headers_digest() { return \"${digest}\"; }
}
")
