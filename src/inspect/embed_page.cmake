# cmake -DFILES=<list> -DOUTPUT=<file> -P embed_page.cmake: writes the source that defines find_page_file.
set(source "#include \"inspect/page_files.hpp\"\n\n")
string(APPEND source "std::string_view quire::detail::inspection::find_page_file(std::string_view name) {\n")
foreach(file ${FILES})
  cmake_path(GET file FILENAME name)
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," letters "${hex}")
  string(REPLACE "'\\x0a'," "'\\x0a',\n" letters "${letters}")
  string(APPEND source "  if (name == \"${name}\") {\n    static constexpr char bytes[] = {\n${letters}};\n"
    "    return {bytes, sizeof(bytes)};\n  }\n")
endforeach()
file(WRITE ${OUTPUT} "${source}  return {};\n}\n")
