# ONNX's package names protobuf's target but does not look for it.
find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
target_link_libraries(barq_export PRIVATE onnx_proto)
