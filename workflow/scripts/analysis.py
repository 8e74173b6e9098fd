from ulastudy.experiments.logs import logged
from ulastudy.experiments.store import Store
from ulastudy.results import write_analysis

with logged(snakemake.log[0]):
    write_analysis(snakemake.params.design, Store(snakemake.input), snakemake.output[0])
