#include <assay/assay.hpp>
#include <iostream>

int main() {
  assay::Kernel conv(
      "{op: conv, ic: 2, oc: 2, input: 3x4, kernel: 3, bias: true, post_ops: [relu]}");
  conv.fill("src", 1);
  conv.fill("wei", 0.5);
  conv.set("bias", {1, -20});
  conv.run();
  for (const double value : conv.values("dst")) std::cout << value << '\n';  // 10, 10, 0, 0
}
