from ulastudy.experiments.logs import logged
from ulastudy.report.html import write_report
from ulastudy.storage import write_text

with logged(snakemake.log[0]):
    output = snakemake.output
    write_report(snakemake.input, snakemake.params.logs, output.report, output.summary)
    write_text(output.stamp, snakemake.params.manifests)
