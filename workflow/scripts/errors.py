from ulastudy.experiments.logs import logged
from ulastudy.experiments.store import Store
from ulastudy.results import write_errors

with logged(snakemake.log[0]):
    output = snakemake.output
    write_errors(snakemake.params.design, Store(snakemake.input), output.cells, output.errors)
