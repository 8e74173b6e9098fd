# Which study runs. Only the main process reads it; jobs get what that process froze.

import os
import sys
from pathlib import Path

from snakemake.settings.types import ConfigSettings
from ulastudy.study.bundle import DEFAULT_STUDY, ROOT
from ulastudy.common.errors import InputError
from ulastudy.runner.live_runs import register_this_run, require_no_live_run
from ulastudy.runner.tasks import thaw
from ulastudy.common.storage import do_without_file_locks
from ulastudy.study.document import read_document
from ulastudy.study.loading import parse_study
from ulastudy.study.steps import workspace_of
from ulastudy.study.tracing import trace_to_files, untraced


def study_document():
    """The files are read again, as Snakemake's reader respells names and allows repeated keys."""
    from_flags = list(workflow.overwrite_configfiles)
    files = [Path(path) for path in workflow.configfiles[len(from_flags) :]]
    files += from_flags
    settings = workflow.config_settings
    if workflow.modifier.is_main_snakefile():
        if from_command := os.environ.get("ULASTUDY_STUDY"):
            files.insert(0, Path(from_command))
        return read_document(files or [DEFAULT_STUDY], settings.config_args)
    if workflow.modifier.path_modifier.prefix:
        raise InputError(
            "The ulastudy module writes to results/<name>/; remove its `prefix`."
        )
    if not files:
        return untraced(config)
    as_read = ConfigSettings(settings.config, files).overwrite_config
    return trace_to_files(config, as_read, read_document(files, settings.config_args))


def prepared_workspace():
    try:
        if os.environ.get("ULASTUDY_RESUME"):
            require_no_live_run()
        workspace = workspace_of(parse_study(study_document()))
        register_this_run()
        return workspace, workspace.prepare()
    except InputError as error:
        sys.exit(str(error))


do_without_file_locks()

# A workflow may import this one several times, with a study for each.
FROZEN_VARIABLE = f"ULASTUDY_FROZEN_{len(workflow.envvars)}"

if workflow.is_main_process:
    WORKSPACE, FROZEN = prepared_workspace()
    os.environ[FROZEN_VARIABLE] = str(FROZEN)
    if Path(workflow.main_snakefile).resolve().parent in (ROOT, ROOT / "workflow"):
        # Otherwise Snakemake would read them in every cluster job, even half edited.
        workflow.config_settings.configfiles = []
else:
    FROZEN = Path(os.environ[FROZEN_VARIABLE])
    WORKSPACE = thaw(FROZEN, "workspace")

workflow.register_envvars(FROZEN_VARIABLE)
