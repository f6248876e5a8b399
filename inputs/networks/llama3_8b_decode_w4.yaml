# Llama-3-8B, decoding one token at context 512, with 4-bit weights (AWQ).
# Four query heads share each of the 8 key and value heads, so their rows make one product.
version: 1
problems:
  - {name: q_o_proj, count: 64, op: ip, batch: 1, ic: 4096, oc: 4096, preset: awq}
  - {name: k_v_proj, count: 64, op: ip, batch: 1, ic: 4096, oc: 1024, preset: awq}
  - {name: attn_scores, count: 32, op: gemm, batch: 8, m: 4, n: 512, k: 128, trans_b: true, dtype: f16}
  - {name: attn_context, count: 32, op: gemm, batch: 8, m: 4, n: 128, k: 512, dtype: f16}
  - {name: gate_up_proj, count: 64, op: ip, batch: 1, ic: 4096, oc: 14336, preset: awq}
  - {name: down_proj, count: 32, op: ip, batch: 1, ic: 14336, oc: 4096, preset: awq}
  - {name: lm_head, op: ip, batch: 1, ic: 4096, oc: 128256, preset: awq}
