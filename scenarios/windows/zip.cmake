# Packs PROGRAM with the ready-made scenarios, the zone data, the manual and the licences as NAME.zip.
set(root ${CMAKE_CURRENT_LIST_DIR}/../..)
file(GLOB earlier barq-*.zip)
file(REMOVE_RECURSE ${NAME} ${earlier})
file(COPY ${PROGRAM} ${root}/README.md ${root}/LICENSE ${root}/docs DESTINATION ${NAME})
file(GLOB ready_made ${root}/scenarios/*.yaml ${root}/scenarios/*.json)
file(COPY ${ready_made} DESTINATION ${NAME}/scenarios)

foreach(part africa antarctica asia australasia backward etcetera europe northamerica southamerica version)
  file(COPY ${SOURCES}/tzdata/${part} DESTINATION ${NAME}/tzdata)
endforeach()
# The date library insists on this table of Windows' own zone names, which barq never uses.
file(WRITE ${NAME}/tzdata/windowsZones.xml "<mapTimezones >\n</mapTimezones>\n")

file(MAKE_DIRECTORY ${NAME}/licences)
foreach(library boost bzip2 date fmt libarchive protobuf tzdata utf8proc xz yaml-cpp zstd)
  file(COPY_FILE ${SOURCES}/${library}/debian/copyright ${NAME}/licences/${library}.txt)
endforeach()
foreach(package libjs-dygraphs libonnx-dev libxxhash-dev libz-mingw-w64-dev mingw-w64-common
                nlohmann-json3-dev opencl-clhpp-headers)
  file(COPY_FILE /usr/share/doc/${package}/copyright ${NAME}/licences/${package}.txt)
endforeach()
file(STRINGS ${SOURCES}/glib/glib/win_iconv.c notice LIMIT_COUNT 8)
list(JOIN notice "\n" notice)
file(WRITE ${NAME}/licences/win-iconv.txt "${notice}\n")
file(ARCHIVE_CREATE OUTPUT ${NAME}.zip PATHS ${NAME} FORMAT zip)
