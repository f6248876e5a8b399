version: 1
name: torch
problems:
  - &conv {op: conv, batch: 2, groups: 2, ic: 6, oc: 4, input: [7, 6], kernel: [3, 2],
           stride: [2, 1], dilation: [1, 2], pad_begin: [1, 0], pad_end: [2, 1]}
  - {<<: *conv, bias: true, layout: channels_first, wei_layout: channels_last}
  - {<<: *conv, dtype: bf16, bias: true, post_ops: [{sum: 0.5}, {add: channel}, {mul: full}, abs]}
  - {<<: *conv, dir: bwd_data, post_ops: [{sub: channel}]}
  - {<<: *conv, dir: bwd_weights, bias: true}
  - {op: conv, ic: 3, oc: 5, input: [4, 5, 3], kernel: 2, post_ops: [{clip: [-3, 5]}, tanh]}
  - &deconv {op: deconv, groups: 2, ic: 4, oc: 6, input: [5], kernel: 3, stride: 2, pad: 1,
             output_padding: 1}
  - {<<: *deconv, dir: bwd_data}
  - {<<: *deconv, dir: bwd_weights, bias: true}
  - &ip {op: ip, batch: 3, ic: 5, oc: 7, input: [2, 3]}
  - {<<: *ip, dtype: f16, bias: true}
  - {<<: *ip, dir: bwd_data}
  - {<<: *ip, dir: bwd_weights, bias: true}
  - &gemm {op: gemm, batch: 2, m: 5, n: 7, k: 9}
  - {<<: *gemm, trans_a: true, lda: 6, ldc: 8, stride_b: 0, alpha: 0.5, beta: 2}
  - {<<: *gemm, stride_c: 0, bias: true}
  - {<<: *gemm, batch: 1, order: col, bias: true, post_ops: [{leaky_relu: 0.25}, {max: channel}]}
  - {op: gemm, m: 5, n: 7, k: 1, dtype: "s8:s8:s32"}
  - {op: gemm, m: 5, n: 7, k: 9, dtype: "f8_e4m3:f8_e5m2:f32", scales: {src: tensor, wei: 2}}
