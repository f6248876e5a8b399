assay_library(generating
  SOURCES drawing.cpp drawing_arithmetic.cpp drawing_convolution.cpp drawing_matrices.cpp
          generators.cpp shrinking.cpp
  PUBLIC assay::suites
  PRIVATE fmt::fmt rapidcheck)

assay_test(generating SOURCES generators_test.cpp LIBRARIES assay::generating fmt::fmt)
