from ulastudy.experiments.logs import logged
from ulastudy.experiments.run import run_job
from ulastudy.experiments.store import Store

with logged(snakemake.log[0]):
    run_job(snakemake.params.job, Store(snakemake.input), snakemake.output[0])
