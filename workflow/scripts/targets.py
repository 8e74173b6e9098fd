from ulastudy.experiments.logs import logged
from ulastudy.experiments.store import Store
from ulastudy.results import write_targets

with logged(snakemake.log[0]):
    write_targets(snakemake.params.design, Store(snakemake.input), snakemake.output[0])
