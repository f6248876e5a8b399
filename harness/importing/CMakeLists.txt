assay_library(importing COLD
  SOURCES collection.cpp cutlass.cpp draft.cpp import.cpp matrix_product.cpp onednn/attributes.cpp
          onednn/benchdnn_export.cpp onednn/benchdnn_options.cpp
          onednn/descriptor.cpp onednn/memory.cpp onednn/primitive.cpp
          rocm/miopen_export.cpp
          side_tensors.cpp suite_writer.cpp text/call_counter.cpp text/command_line.cpp
          text/lines.cpp text/log.cpp
  APART onednn/benchdnn.cpp onednn/verbose.cpp rocm/ck.cpp rocm/ck_gemm.cpp rocm/miopen.cpp
        rocm/rocblas.cpp rocm/rocblas_yaml.cpp
  PUBLIC assay::suites
  PRIVATE assay::reports fmt::fmt)

assay_test(importing
  SOURCES cutlass_test.cpp import_test.cpp onednn/onednn_test.cpp rocm/rocm_test.cpp
          text/log_test.cpp
  LIBRARIES assay::importing)

# ONNX's package expects Protobuf to have been found.
find_package(Protobuf QUIET)
if(Protobuf_FOUND)
  find_package(ONNX QUIET)
endif()
if(NOT ONNX_FOUND)
  message(STATUS "Importing ONNX models: not built, libonnx or Protobuf was not found")
  target_sources(assay_importing PRIVATE onnx/absent.cpp)
  return()
endif()

# Newer releases of libonnx put their target in a namespace. It carries flags that the headers need.
set(onnx $<IF:$<TARGET_EXISTS:ONNX::onnx>,ONNX::onnx,onnx>)
target_sources(assay_importing PRIVATE onnx/activations.cpp onnx/fusing.cpp onnx/graph.cpp
               onnx/matmul_nbits.cpp onnx/onnx.cpp onnx/operands.cpp onnx/operators.cpp
               onnx/shapes.cpp)
target_link_libraries(assay_importing PRIVATE ${onnx})
if(BUILD_TESTING)
  target_sources(importing_test PRIVATE onnx/onnx_test.cpp)
  target_link_libraries(importing_test PRIVATE ${onnx})
endif()
