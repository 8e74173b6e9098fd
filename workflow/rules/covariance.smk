# Shards into errors, and errors into complexities.


rule errors:
    input:
        WORKSPACE.inputs("covariance"),
    output:
        cells=directory(f"{RESULTS}/cells"),
        errors=f"{RESULTS}/errors.nc",
    log:
        f"{RESULTS}/logs/errors.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        mem_mb=WORKSPACE.analysis_megabytes,
    params:
        design=lambda _: DESIGN,
    script:
        "../scripts/errors.py"


rule complexity:
    input:
        MANIFEST,
        cells=rules.errors.output.cells,
    output:
        f"{RESULTS}/complexity.csv",
        f"{RESULTS}/fits.csv",
        complexity=f"{RESULTS}/complexity.nc",
        fits=f"{RESULTS}/fits.nc",
    log:
        f"{RESULTS}/logs/complexity.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        mem_mb=WORKSPACE.analysis_megabytes,
    params:
        design=lambda _: DESIGN,
    script:
        "../scripts/complexity.py"


rule targets:
    input:
        MANIFEST,
        WORKSPACE.paths(REFERENCES),
    output:
        directory(f"{RESULTS}/targets"),
    log:
        f"{RESULTS}/logs/targets.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=WORKSPACE.analysis_megabytes,
    params:
        design=lambda _: DESIGN,
    script:
        "../scripts/targets.py"
