assay_library(problems COLD
  SOURCES contract.cpp tensor/data_type.cpp tensor/index.cpp tensor/view.cpp
          ops/arithmetic_fields.cpp ops/convolution.cpp ops/extensions.cpp ops/fields.cpp
          ops/flow.cpp ops/gemm.cpp ops/inner_product.cpp ops/post_op_fields.cpp ops/presets.cpp
          ops/scalars.cpp ops/side_tensors.cpp ops/signature.cpp ops/validate.cpp ops/value.cpp
          ops/words.cpp
  PRIVATE fmt::fmt)
set_source_files_properties(tensor/data_type.cpp tensor/index.cpp tensor/view.cpp ops/fields.cpp
                            ops/value.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

assay_test(problems SOURCES tensor/data_type_test.cpp ops/problem_test.cpp LIBRARIES assay::problems)
