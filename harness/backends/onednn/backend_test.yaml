version: 1
name: onednn
problems:
  - &conv {op: conv, batch: 2, groups: 2, ic: 16, oc: 32, input: [9, 8], kernel: [3, 2],
           stride: [2, 1], dilation: [1, 2], pad_begin: [1, 0], pad_end: [2, 1]}
  - {<<: *conv, bias: true, layout: channels_first, wei_layout: channels_last}
  - {<<: *conv, constant_weights: false, math: fast, compute: bf16}
  - {<<: *conv, dir: bwd_data}
  - {<<: *conv, dir: bwd_weights, bias: true}
  - {<<: *conv, post_ops: [{sum: 0.5}, {add: channel}, {mul: full}, {sub: scalar}, abs]}
  - {<<: *conv, post_ops: [{leaky_relu: 0.25}, {linear: [2, -1]}, {clip: [-3, 5]}, hardswish]}
  - {<<: *conv, post_ops: [swish, {elu: 0.5}, gelu_erf, gelu_tanh, tanh]}
  - {op: conv, ic: 3, oc: 5, input: [4, 5, 6], kernel: 2, post_ops: [relu, sigmoid]}
  - &deconv {op: deconv, groups: 2, ic: 4, oc: 6, input: [5, 4], kernel: 3, stride: 2, pad: 1,
             output_padding: [1, 0]}
  - {<<: *deconv, dir: bwd_data}
  - {<<: *deconv, dir: bwd_weights, bias: true}
  - &ip {op: ip, batch: 3, ic: 5, oc: 7, input: [2, 3]}
  - {<<: *ip, bias: true, constant_weights: false}
  - {<<: *ip, dir: bwd_data}
  - {<<: *ip, dir: bwd_weights, bias: true}
  - &gemm {op: gemm, batch: 2, m: 5, n: 7, k: 9}
  - {<<: *gemm, trans_a: true, lda: 6, ldc: 8, stride_b: 0, alpha: 0.5, beta: 2}
  - {<<: *gemm, order: col, trans_b: true, bias: true, post_ops: [{add: channel}, {mul: full}]}
  - {<<: *gemm, constant_weights: true}

  # With one product for each output, no pair can saturate.
  - {op: conv, groups: 2, ic: 2, oc: 6, input: [4, 5], kernel: 1, dtype: "u8:s8:f32", bias: true,
     scales: {src: tensor, wei: channel, dst: 2}, zero_points: {src: tensor}}
  - {op: gemm, m: 4, n: 5, k: 1, dtype: "u8:s8:f32", alpha: 2, scales: {wei: channel}}

  - {<<: *conv, post_ops: [{prelu: channel}, {add: {dtype: s8, per: full}}, square, {hardsigmoid: [0.25, 0.5]}]}
  - {<<: *gemm, bias: {per: {m: 1}}, post_ops: [{mul: {per: {batch: 1, n: 1}}}, {ge: scalar}]}
  - {op: gemm, m: 3, n: 8, k: 64, dtype: "f32:u4:f32", scales: {wei: {per: {k: 32, n: 1}}},
     zero_points: {wei: {dtype: u4, per: {k: 32, n: 1}}}}
  - {op: gemm, m: 3, n: 8, k: 64, dtype: "s8:s4:f32",
     scales: {src: {dtype: f16, per: {m: 1, k: 32}}, wei: {dtype: f16, per: {k: 32, n: 1}}}}
