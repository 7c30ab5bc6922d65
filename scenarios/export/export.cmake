# ONNX's package names protobuf's target but does not look for it.
find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
target_link_libraries(barq_export PRIVATE onnx_proto)

# The Expert Advisor's source and page, as string literals.
foreach(template expert.mq5 install.md)
  set(file ${CMAKE_CURRENT_LIST_DIR}/expert/${template})
  file(READ ${file} text)
  file(CONFIGURE OUTPUT ${template}.inc CONTENT "R\"text(@text@)text\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()
target_include_directories(barq_export PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
