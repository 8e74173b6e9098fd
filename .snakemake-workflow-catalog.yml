usage:
  mandatory-flags:
    desc: Install the package in Snakemake's environment first (`pip install .`).
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: false  # every run writes results/<name>/report.html itself
