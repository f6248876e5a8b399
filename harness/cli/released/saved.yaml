version: 1
problems:
  # fail (exact) with --backend ./mine.so --isa portable --threads 1 --seed 2
  - {name: seed-2-case-1, op: gemm, m: 1, n: 1, k: 1, post_ops: [relu]}
  # fail (unwritten) with --backend ./mine.so --isa portable --threads 1 --seed 2
  - {name: seed-2-case-2, op: gemm, batch: 2, m: 1, n: 1, k: 1}
