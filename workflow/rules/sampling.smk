# Jobs that draw samples. A key holds a hash of the job's settings, data and source.


rule reference:
    input:
        needs_of,
    output:
        f"{WORK}/reference/{{key}}.npz",
    log:
        f"{RESULTS}/logs/{{key}}.log",
    # The covariance experiment's analysis is the longest serial stretch, so its jobs go first.
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda wildcards: WORKSPACE.megabytes(wildcards.key),
        runtime=lambda wildcards: WORKSPACE.minutes(wildcards.key),
    params:
        job=job_of,
    script:
        "../scripts/sample.py"


use rule reference as pilot with:
    output:
        f"{WORK}/plan/{{key}}.json",


use rule reference as simulate_ula with:
    output:
        f"{WORK}/ula/{{key}}.npz",


use rule reference as simulate_ep with:
    output:
        f"{WORK}/ep/{{key}}.npz",


use rule reference as simulate_pooled with:
    output:
        f"{WORK}/pooled/{{key}}.npz",


use rule reference as simulate_ridge with:
    output:
        f"{WORK}/ridge/{{key}}.npz",
    priority: 0


use rule reference as simulate_tails with:
    output:
        f"{WORK}/tails/{{key}}.npz",
    priority: 0
