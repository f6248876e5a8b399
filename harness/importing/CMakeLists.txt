# Newer releases of libonnx put their target in a namespace. It carries flags that the headers need.
set(onnx $<IF:$<TARGET_EXISTS:ONNX::onnx>,ONNX::onnx,onnx>)

assay_library(importing
  SOURCES collection.cpp cutlass.cpp draft.cpp import.cpp matrix_product.cpp onednn/attributes.cpp
          onednn/benchdnn.cpp onednn/benchdnn_export.cpp onednn/benchdnn_options.cpp
          onednn/descriptor.cpp onednn/memory.cpp onednn/primitive.cpp onednn/verbose.cpp
          onnx/fusing.cpp onnx/graph.cpp onnx/matmul_nbits.cpp onnx/onnx.cpp onnx/operands.cpp
          onnx/operators.cpp onnx/shapes.cpp rocm/ck.cpp rocm/ck_gemm.cpp rocm/miopen.cpp
          rocm/miopen_export.cpp rocm/rocblas.cpp rocm/rocblas_yaml.cpp side_tensors.cpp
          suite_writer.cpp text/command_line.cpp text/lines.cpp text/log.cpp
  PUBLIC assay::suites
  PRIVATE fmt::fmt ${onnx})

# Each distinct line is read once, so more optimisation would cost more time than it saves.
target_compile_options(assay_importing PRIVATE $<$<CONFIG:Release>:-O1>)

assay_test(importing SOURCES formats_test.cpp import_test.cpp onnx/onnx_test.cpp
           LIBRARIES assay::importing ${onnx})
