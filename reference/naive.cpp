#include "reference/naive.h"

#include "reference/operators.h"

namespace assay::reference {

void compute(const Problem& problem, void* const* tensors) {
  const Tensors given(problem, tensors);
  switch (problem.op) {
    case Op::conv:
    case Op::deconv:
      return convolution(problem, given);
    case Op::ip:
      return inner_product(problem, given);
    case Op::gemm:
      return gemm(problem, given);
    case Op::qlinearconv:
      return qlinear_conv(problem, given);
  }
}

}  // namespace assay::reference
