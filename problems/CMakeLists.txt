assay_library(problems COLD
  SOURCES contract.cpp tensor/data_type.cpp tensor/index.cpp tensor/view.cpp
          ops/text/arithmetic_fields.cpp ops/geometry/convolution.cpp ops/extensions.cpp
          ops/fields.cpp ops/text/flow.cpp ops/geometry/gemm.cpp ops/geometry/inner_product.cpp
          ops/text/post_op_fields.cpp ops/text/presets.cpp ops/text/scalars.cpp ops/side_tensors.cpp
          ops/signature.cpp ops/validate.cpp ops/value.cpp ops/text/words.cpp
  PRIVATE fmt::fmt)
set_source_files_properties(tensor/data_type.cpp tensor/index.cpp tensor/view.cpp ops/fields.cpp
                            ops/value.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

assay_test(problems SOURCES tensor/data_type_test.cpp ops/problem_test.cpp LIBRARIES assay::problems)
