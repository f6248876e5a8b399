# Every key and every value of the suite format, crossed with the shapes where kernels go wrong.
version: 1
require_support: [cpu]
include:
  - conformance/convolution.yaml
  - conformance/inner_product.yaml
  - conformance/gemm.yaml
  - conformance/float_types.yaml
  - conformance/post_ops.yaml
  - conformance/quantised.yaml
  - conformance/qlinearconv.yaml
  - conformance/presets.yaml
  - conformance/extensions.yaml
