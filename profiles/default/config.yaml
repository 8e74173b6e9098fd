# Hashes in paths and the manifests track settings and source. Snakemake's own `code` trigger would
# also discard every simulation whenever the package is reinstalled.
rerun-triggers: [mtime, input, params]
rerun-incomplete: true
# A failed job leaves the others to finish.
keep-going: true
# The default scheduler solves an integer program whenever a job ends; all jobs here take one core.
scheduler: greedy
# One progress bar in the place of Snakemake's log: src/snakemake_logger_plugin_ulastudy/.
logger: ulastudy
# No `default-resources` here: they would replace a site profile's account and partition.
