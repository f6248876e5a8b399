# Llama-3-8B, a prompt of 512 tokens, with row-wise f8.
# Four query heads share each of the 8 key and value heads, so their rows make one product.
version: 1
problems:
  - {name: q_o_proj, count: 64, op: ip, batch: 512, ic: 4096, oc: 4096, preset: rowwise_f8}
  - {name: k_v_proj, count: 64, op: ip, batch: 512, ic: 4096, oc: 1024, preset: rowwise_f8}
  - {name: attn_scores, count: 32, op: gemm, batch: 8, m: 2048, n: 512, k: 128, trans_b: true, dtype: bf16}
  - {name: attn_context, count: 32, op: gemm, batch: 8, m: 2048, n: 128, k: 512, dtype: bf16}
  - {name: gate_up_proj, count: 64, op: ip, batch: 512, ic: 4096, oc: 14336, preset: rowwise_f8}
  - {name: down_proj, count: 32, op: ip, batch: 512, ic: 14336, oc: 4096, preset: rowwise_f8}
  - {name: lm_head, op: ip, batch: 1, ic: 4096, oc: 128256, preset: rowwise_f8}
