from pathlib import Path

from ulastudy.experiments.logs import logged
from ulastudy.figures.draw import draw_figures
from ulastudy.results import read_datasets

with logged(snakemake.log[0]):
    params, folder = snakemake.params, Path(snakemake.output[0]).parent
    draw_figures(params.experiment, read_datasets(snakemake.input), params.style, folder)
