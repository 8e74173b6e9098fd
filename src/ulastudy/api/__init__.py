"""What `import ulastudy` offers, on the study's own engine but without Snakemake."""

from ulastudy.api.advising import advise
from ulastudy.api.chains import estimate, sample
from ulastudy.api.measuring import measure
from ulastudy.api.plotting import plot
from ulastudy.api.references import reference

__all__ = ["advise", "estimate", "measure", "plot", "reference", "sample"]
