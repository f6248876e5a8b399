assay_library(generating COLD
  SOURCES drawing.cpp drawing_arithmetic.cpp drawing_convolution.cpp drawing_extensions.cpp
          drawing_matrices.cpp
          acceptance.cpp blend.cpp generators.cpp scale.cpp shrinking.cpp siblings.cpp
  PUBLIC assay::suites
  PRIVATE fmt::fmt rapidcheck)

assay_test(generating SOURCES acceptance_test.cpp generators_test.cpp
           LIBRARIES assay::generating fmt::fmt)
