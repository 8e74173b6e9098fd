# Figures, the claims table and the report.

for experiment in EXPERIMENTS:

    rule:
        name:
            f"figures_{experiment}"
        input:
            datasets_of(experiment),
            WORKSPACE.style.as_posix(),
        output:
            figures_of(experiment),
        log:
            f"{RESULTS}/logs/figures_{experiment}.log",
        conda:
            ENVIRONMENT
        params:
            experiment=experiment,
            style=lambda _: STUDY.figures,
        script:
            "../scripts/figures.py"


rule claims:
    input:
        datasets_of(*EXPERIMENTS),
    output:
        csv=f"{RESULTS}/claims.csv",
        markdown=f"{RESULTS}/claims.md",
    log:
        f"{RESULTS}/logs/claims.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/claims.py"


rule html_report:
    input:
        datasets_of(*EXPERIMENTS),
        figures_of(*EXPERIMENTS),
        rules.claims.output,
    output:
        report=f"{RESULTS}/report.html",
        summary=f"{RESULTS}/summary.txt",
        stamp=f"{WORK}/finished.txt",
    log:
        f"{RESULTS}/logs/report.log",
    conda:
        ENVIRONMENT
    params:
        logs=lambda _: job_logs(),
        manifests=manifests_digest(WORKSPACE.folder),
    script:
        "../scripts/html_report.py"
