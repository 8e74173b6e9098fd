# One rule for each kind of job. A key holds a hash of the job's settings, data and code.

for example in {job.kind: job for job in WORKSPACE.jobs.values()}.values():

    rule:
        name:
            example.rule
        input:
            needs_of,
        output:
            WORKSPACE.store.path(example).with_name("{key}.npz"),
        log:
            WORKSPACE.log("{key}"),
        priority: example.priority
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            **resources_for(),
        params:
            command=command_for(),
        shell:
            "{params.command}"
