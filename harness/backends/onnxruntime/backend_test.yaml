version: 1
name: onnxruntime
problems:
  - &conv {op: conv, batch: 2, groups: 2, ic: 4, oc: 6, input: [9, 8], kernel: [3, 2],
           stride: [2, 1], dilation: [1, 2], pad_begin: [1, 0], pad_end: [2, 1], bias: true}
  - {<<: *conv, layout: channels_first, wei_layout: channels_last, constant_weights: false}
  - {<<: *conv, op: deconv, output_padding: [1, 0], wei_layout: channels_last}
  - {op: conv, ic: 3, oc: 5, input: [4, 5, 6], kernel: 2, dtype: f16}
  - {op: ip, batch: 3, ic: 5, oc: 7, input: [2, 3], layout: channels_first, bias: true}
  - {op: gemm, m: 5, n: 7, k: 9, trans_a: true, alpha: 0.5, beta: 2}
  - {op: gemm, m: 5, n: 7, k: 9, order: col, trans_b: true, bias: true, constant_weights: true}

  # Unsigned weights, because those sums do not saturate.
  - &quantized {<<: *conv, op: qlinearconv, dtype: u8, zero_points: {src: tensor, wei: tensor}}
  - {<<: *quantized, layout: channels_last, scales: {src: 0.5, wei: channel, dst: tensor}}
  - {<<: *quantized, constant_weights: false}

  - {op: gemm, batch: 3, m: 5, n: 7, k: 9, trans_a: true, stride_b: 0, bias: true}
  - {op: gemm, batch: 2, m: 5, n: 7, k: 9, stride_b: 0, dtype: "u8:u8:s32",
     zero_points: {src: tensor, wei: channel}}
  - {op: gemm, m: 5, n: 7, k: 9, dtype: u8, scales: {src: tensor, wei: channel, dst: tensor},
     zero_points: {src: tensor, dst: tensor}}
  - &nbits {op: gemm, m: 3, n: 7, k: 80, dtype: "f32:s4:f32", constant_weights: true,
            scales: {wei: {per: {k: 32, n: 1}}}}
  - {<<: *nbits, dtype: "f32:u4:f32", trans_b: true, bias: true,
     zero_points: {wei: {dtype: u4, per: {k: 32, n: 1}}}}
  - {<<: *nbits, dtype: "f32:u4:f32", zero_points: {wei: 3}}
