from ulastudy.experiments.logs import logged
from ulastudy.results import write_claims

with logged(snakemake.log[0]):
    write_claims(snakemake.input, snakemake.output.csv, snakemake.output.markdown)
