assay_library(reference
  SOURCES bounds/activation.cpp bounds/dequantised.cpp
          bounds/epilogue.cpp bounds/error_bound.cpp bounds/evaluator.cpp
          bounds/expected.cpp bounds/interval.cpp
          bounds/products.cpp bounds/sum.cpp elements.cpp parallel.cpp
          convolution.cpp gemm.cpp integer_sums.cpp naive.cpp post_ops.cpp
          qlinear_conv.cpp tensors.cpp
  APART inner_product.cpp
  PUBLIC assay::problems
  PRIVATE Threads::Threads)

assay_test(reference SOURCES bounds/interval_test.cpp bounds/evaluator_test.cpp LIBRARIES assay::reference)
