assay_library(problems
  SOURCES contract.cpp tensor/data_type.cpp tensor/index.cpp tensor/view.cpp
          ops/field_list.cpp ops/parse.cpp ops/post_op_fields.cpp ops/print.cpp ops/scalars.cpp
          ops/signature.cpp ops/validate.cpp ops/value.cpp ops/words.cpp
  PRIVATE fmt::fmt)

assay_test(problems SOURCES tensor/data_type_test.cpp ops/problem_test.cpp LIBRARIES assay::problems)
