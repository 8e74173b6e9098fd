include: "workflow/Snakefile"


# Snakemake takes its default target from this file, not from an included one.
rule study:
    default_target: True
    input:
        rules.all.input,
