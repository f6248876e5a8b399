version: 1
name: xnnpack
problems:
  - {name: conv, op: conv, batch: 2, groups: 2, ic: 6, oc: 18, input: [7, 9], kernel: [2, 3], stride: [2, 1],
     dilation: [1, 2], pad_begin: [1, 2], pad_end: [0, 1], bias: true, post_ops: [{clip: [0, 6]}]}
  - {name: one-axis, op: conv, ic: 3, oc: 5, input: [9], kernel: 3}
  - {name: gemm, op: gemm, m: 5, n: 7, k: 9, lda: 11, ldc: 8, constant_weights: true}
  - {name: int8, op: conv, ic: 16, oc: 9, input: [5, 6], kernel: 3, pad: 1, dtype: "u8:s8:u8", bias: true, post_ops: [relu],
     scales: {src: tensor, wei: channel, dst: tensor}, zero_points: {src: tensor, dst: tensor}}
  - {name: signed-ip, op: ip, batch: 3, ic: 40, oc: 17, dtype: "s8:s8:s8", scales: {src: tensor, wei: channel, dst: tensor}}
