# Usage: cmake -DOUTPUT=FILE.c -DHTML_FRAME=FILES -DHTML_STYLE=FILES -DHTML_SCRIPT=FILES -P embed.cmake
# Writes the arrays of assets.h. Each holds its files, whose names are between commas, joined.
set(source "#include \"render/html/assets.h\"\n")
foreach(name HTML_FRAME HTML_STYLE HTML_SCRIPT)
  string(APPEND source "const unsigned char ${name}[] = {\n")
  string(REPLACE "," ";" files "${${name}}")
  foreach(file IN LISTS files)
    file(READ "${CMAKE_CURRENT_LIST_DIR}/assets/${file}" bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    string(APPEND source "${bytes}\n")
  endforeach()
  string(APPEND source "0};\n")
endforeach()
file(WRITE "${OUTPUT}" "${source}")
