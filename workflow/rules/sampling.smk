# Jobs that draw samples. A key holds a hash of the job's settings, data and source.


rule reference:
    input:
        needs_of,
    output:
        f"{WORKSPACE.work}/reference/{{key}}.npz",
    log:
        WORKSPACE.log("{key}"),
    # The covariance experiment's analysis is the longest serial stretch, so its jobs go first.
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SITE,
        mem_mb=resource_of("mem_mb"),
        runtime=resource_of("runtime"),
    params:
        command=command_for(),
    shell:
        "{params.command}"


use rule reference as pilot with:
    output:
        f"{WORKSPACE.work}/plan/{{key}}.json",


use rule reference as simulate_ula with:
    output:
        f"{WORKSPACE.work}/ula/{{key}}.npz",


use rule reference as simulate_ep with:
    output:
        f"{WORKSPACE.work}/ep/{{key}}.npz",


use rule reference as simulate_pooled with:
    output:
        f"{WORKSPACE.work}/pooled/{{key}}.npz",


use rule reference as simulate_ridge with:
    output:
        f"{WORKSPACE.work}/ridge/{{key}}.npz",
    priority: 0


use rule reference as simulate_tails with:
    output:
        f"{WORKSPACE.work}/tails/{{key}}.npz",
    priority: 0
