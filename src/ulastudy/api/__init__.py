"""What `import ulastudy` offers, on the study's own engine but without Snakemake."""

from ulastudy.api.chains import estimate, sample
from ulastudy.api.measuring import measure
from ulastudy.api.references import reference

__all__ = ["estimate", "measure", "reference", "sample"]
