# What PyTorch's CPU operators need for a sweep to pass; docs/peers.md has the reasons.
version: 1
sweep: {tier: small}
contracts:
  - {backend: torch, match: {dtype: bf16}, sum_bits: 8, reason: partial sums are kept in the output}
  - {backend: torch, match: {dtype: f16}, sum_bits: 11, reason: partial sums are kept in the output}
known_failures:
  - {backend: torch, match: {op: qlinearconv}, reason: "without VNNI, pairs of products saturate"}
