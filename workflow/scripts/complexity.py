from ulastudy.experiments.logs import logged
from ulastudy.results import write_complexity

with logged(snakemake.log[0]):
    output = snakemake.output
    write_complexity(snakemake.params.design, snakemake.input.cells, output.complexity, output.fits)
