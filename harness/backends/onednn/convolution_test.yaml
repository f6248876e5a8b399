# Matrix products that oneDNN also runs as a 1x1 convolution.
version: 1
name: conv1x1
defaults: {constant_weights: true}
problems:
  - {name: ip, op: ip, batch: 5, ic: 19, oc: 35, bias: true, post_ops: [{add: full}, {mul: channel}]}
  - {name: gemm, op: gemm, m: 5, n: 35, k: 19, ldb: 37, alpha: 1, beta: 0.5, bias: true}
  - {name: transposed, op: gemm, m: 5, n: 35, k: 19, trans_b: true, post_ops: [{sub: full}]}
