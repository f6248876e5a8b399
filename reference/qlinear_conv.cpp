// ONNX's QLinearConv: a convolution of integers, requantised as ONNX Runtime does it.
#include <cmath>

#include "reference/integer_sums.h"
#include "reference/operators.h"

namespace assay::reference {

void qlinear_conv(const Problem& problem, const Tensors& tensors) {
  Array dst = convolution_sums(problem, tensors);  // Of (src - zero point) * (wei - zero point).
  dst.for_each([&](const At& d) {
    const Index g = d[1], oc = d[2];
    const auto src_scale = static_cast<float>(tensors.side("src_scale", {}));
    const auto wei_scale = static_cast<float>(tensors.side("wei_scale", {g, oc}));
    const auto dst_scale = static_cast<float>(tensors.side("dst_scale", {}));
    const auto sum = static_cast<float>(wrapped_to_s32(dst[d] + tensors.side("bias", d)));
    const float scaled = sum * (src_scale * wei_scale / dst_scale);
    dst[d] = std::nearbyint(scaled) + tensors.side("dst_zero_point", {});
  });
  tensors.store("dst", dst);  // Saturates.
}

}  // namespace assay::reference
