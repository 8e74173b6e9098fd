# Every other experiment: <name>.nc is the result of ulastudy.analysis.<name>.


rule analysis:
    input:
        inputs_of_analysis,
    output:
        f"{RESULTS}/{{analysis}}.nc",
    log:
        f"{RESULTS}/logs/{{analysis}}.log",
    wildcard_constraints:
        analysis="|".join(ANALYSES),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=WORKSPACE.analysis_megabytes,
    params:
        design=lambda _: DESIGN,
    script:
        "../scripts/analysis.py"
