# Needs snakemake-executor-plugin-slurm, and a folder and environment that all nodes share.
executor: slurm
jobs: 100
latency-wait: 60
