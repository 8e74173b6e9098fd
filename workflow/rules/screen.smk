# What the logger plugin needs to know of the study. profiles/default turns that plugin on.

from functools import partial

from snakemake_logger_plugin_ulastudy import LogHandler
from snakemake_logger_plugin_ulastudy.brevity import shorten_lists

logger.addFilter(partial(shorten_lists, WORKSPACE.folder))

# A workflow that imports this one as a module has jobs of its own, and keeps its own screen.
SCREENS = [
    handler
    for handler in workflow.logger_manager.get_log_handlers()
    if isinstance(handler, LogHandler) and workflow.modifier.is_main_snakefile()
]
for screen in SCREENS:
    screen.follow(WORKSPACE, workflow.logger_manager.get_logfile())


def start_the_bar():
    for screen in SCREENS:
        screen.expect(list(workflow.dag.needrun_jobs()))


def print_findings_unless_the_plugin_does():
    if not SCREENS and (summary := WORKSPACE.current_summary()):
        print(f"\n{summary.read_text(encoding='utf-8')}", file=sys.stderr)
