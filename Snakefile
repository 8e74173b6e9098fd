include: "workflow/Snakefile"


# Snakemake takes its default target from this file, not from an included one.
rule study:
    input:
        rules.all.input,
    default_target: True
