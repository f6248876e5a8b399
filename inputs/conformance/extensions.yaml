version: 1
problems:
  - {name: activations, op: gemm, m: 5, n: 19, k: 7, post_ops: [square, sqrt, mish, exp, log, round]}
  - {name: activations-with-arguments, op: gemm, m: 5, n: 19, k: 7,
     post_ops: [{swish: 1.7}, {hardswish: [0.2, 0.5]}, {soft_relu: 2}, {pow: [2, 0.5]}, {hardsigmoid: [0.2, 0.1]}]}
  - {name: operands, op: gemm, m: 5, n: 19, k: 7, post_ops: [{prelu: channel}, {div: {dtype: bf16, per: {m: 1}}}]}
  - {name: comparisons, op: gemm, m: 5, n: 19, k: 7,
     post_ops: [{ge: full}, {gt: channel}, {le: scalar}, {lt: full}, {eq: channel}, {ne: scalar}]}
  - {name: sum-with-zero-point, op: ip, batch: 3, ic: 9, oc: 17, dtype: "u8:s8:u8", post_ops: [{sum: {scale: 0.5, zero_point: 3}}]}
  - {name: bias-by-row, op: gemm, m: 5, n: 19, k: 7, bias: {dtype: f16, per: {m: 1}}}
  - {name: pre-ops, op: conv, ic: 3, oc: 9, input: [5, 6], kernel: 3, pad: 1, pre_ops: {src: [{linear: [2, 0.5]}], wei: [relu]}}
  - {name: accumulated-gradient, op: conv, dir: bwd_weights, ic: 3, oc: 9, input: [5, 6], kernel: 3, post_ops: [{sum: 1}]}
  - {name: two-layouts, op: conv, ic: 3, oc: 9, input: [5, 6], kernel: 3, layout: "channels_last:channels_first"}
  - {name: slice, op: conv, batch: 2, ic: 3, oc: 9, input: [7], kernel: 3, strides: {src: [64, 3, 1, 8]}}
  - {name: changing-quantisation, op: ip, batch: 3, ic: 9, oc: 17, dtype: "u8:s8:u8", scales: {wei: channel},
     zero_points: {src: tensor}, constant_weights: true, constant_quantisation: false}
