# One rule for each step of ulastudy/study/steps.py: analyses, figures, claims and the report.

for step in WORKSPACE.steps:

    rule:
        name:
            step.name
        input:
            step.inputs,
            WORKSPACE.stamp(step.name),
        output:
            step.outputs,
        log:
            WORKSPACE.log(step.name),
        priority: 1
        localrule: step.local
        conda:
            ENVIRONMENT
        resources:
            **resources_for(step.name),
        params:
            command=command_for(step.name),
        shell:
            "{params.command}"
