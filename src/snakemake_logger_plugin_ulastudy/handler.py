"""Which of Snakemake's log records reach the screen, and in what form."""

import os
import sys
from contextlib import suppress
from logging import ERROR, WARNING, LogRecord
from pathlib import Path
from typing import TYPE_CHECKING, Any

from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.logging import ColorizingTextHandler, DefaultFilter, DefaultFormatter, is_quiet_about
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from snakemake_logger_plugin_ulastudy.bar import Bar, Planned
from snakemake_logger_plugin_ulastudy.failures import Failure, Failures
from snakemake_logger_plugin_ulastudy.screen import Screen
from ulastudy.common.progress import WATCHED
from ulastudy.runner.live_runs import advice_on_a_lock

if TYPE_CHECKING:
    from ulastudy.runner.workspace import Workspace

# Snakemake marks these messages by no event.
_INTERRUPTED = "Terminating processes on user request", "Will exit after finishing"
_PREAMBLE = "Assuming unrestricted shared filesystem usage"
_RETOLD = "Exiting because a job execution failed", "At least one job did not complete"
# Its folders whose messages answer a flag: --sdm conda, and --report-after-run.
_ASKED_FOR = "/snakemake/deployment/", "/snakemake/report/"


class LogHandler(LogHandlerBase):
    """While a study runs, a bar takes the place of Snakemake's log, which still goes to its file.

    Anything else, such as a dry run or a list of rules, looks as it does without this plugin.
    """

    writes_to_stream, writes_to_file, needs_rulegraph = True, False, False
    has_filter = has_formatter = True

    def __post_init__(self) -> None:
        flags = self.common_settings
        self._usual = ColorizingTextHandler(
            flags.nocolor,
            sys.stdout if flags.stdout else sys.stderr,
            DefaultFormatter(flags.quiet, flags.show_failed_logs),
            DefaultFilter(
                flags.quiet, flags.debug_dag, flags.verbose, flags.dryrun, flags.printshellcmds
            ),
        )
        asking = flags.verbose, flags.printshellcmds, flags.show_failed_logs, flags.debug_dag
        self._wants_the_log = flags.dryrun or any(asking)
        self._screen = Screen()
        self._workspace: Workspace | None = None
        self._log_files: list[str] = []
        self._bar: Bar | None = None
        self._failures = Failures(self._screen.failure)
        self._began = self._failed = False

    def follow(self, workspace: "Workspace", log_files: list[str]) -> None:
        """The workflow calls this once it has read the study."""
        self._workspace, self._log_files = workspace, log_files
        if not self._wants_the_log:
            os.environ[WATCHED] = "1"

    def expect(self, jobs: list[Any]) -> None:
        """The workflow calls this with Snakemake's jobs that have to run, before any starts."""
        assert self._workspace is not None
        seconds = self._workspace.seconds_by_log
        logs = {job.jobid: Path(log) for job in jobs for log in job.log}
        plan = {
            number: Planned(seconds[log], log) for number, log in logs.items() if log in seconds
        }
        for job in plan.values():
            job.log.unlink(missing_ok=True)  # it tells of an earlier run's progress or failure
        if plan and not (self._wants_the_log or self._quiet_about("progress")):
            files = ", ".join(map(os.path.relpath, self._log_files))
            self._screen.say(f"Running {len(plan)} job(s). Snakemake's log: {files}")
            self._bar = Bar(plan, self._screen.say)

    def _quiet_about(self, topic: str) -> bool:
        return bool(is_quiet_about(self.common_settings.quiet or (), topic))

    def emit(self, record: LogRecord) -> None:
        fields = vars(record)
        if fields.get("event") == LogEvent.WORKFLOW_STARTED:
            self._began = self._workspace is not None and not self.common_settings.dryrun
        self._failed |= fields.get("event") == LogEvent.ERROR and not _is_an_exit_status(record)
        with suppress(BrokenPipeError):  # as after `| head`, which must not stop the run
            if fields.get("exception") == "LockException":
                self._screen.say(advice_on_a_lock())
            elif self._began and not self._wants_the_log:
                self._condense(record)
            elif self._wants_the_log or not record.getMessage().startswith(_PREAMBLE):
                self._usual.handle(record)

    def _condense(self, record: LogRecord) -> None:
        fields, text = vars(record), record.getMessage()
        match fields.get("event"):
            case LogEvent.JOB_INFO if self._bar:
                self._bar.start(fields["jobid"])
            case LogEvent.JOB_FINISHED if self._bar:
                self._bar.end(fields["job_id"], succeeded=True)
            case LogEvent.JOB_ERROR:
                self._fail(fields)
            case LogEvent.GROUP_ERROR:
                for job in fields["job_error_info"]:
                    self._fail(job | {"log": [*job["log"], *fields["aux_logs"]]})
            case _ if text.startswith(_INTERRUPTED):
                self._failures.interrupted = True
                self._screen.say("Stopping, once the running jobs have ended.")
            case _ if _is_an_exit_status(record) or any(words in text for words in _RETOLD):
                pass
            case _ if record.levelno >= ERROR:
                self._screen.error(text)
            case _ if self._usual.filter(record) and _is_worth_a_line(record):
                self._screen.warn(text)

    def _fail(self, job: dict[str, Any]) -> None:
        if self._bar:
            self._bar.end(job["jobid"], succeeded=False)
        logs = [Path(log) for log in job["log"]]
        failure = Failure.read(job["rule_name"], logs, job["rule_msg"] or "")
        self._failures.add(job["jobid"], failure)

    def close(self) -> None:
        """Python closes every handler once more as it exits."""
        if self._began:
            self._began = False
            with suppress(BrokenPipeError):
                self._failures.close()
                if self._bar:
                    self._bar.close()
                self._conclude()
        super().close()

    def _conclude(self) -> None:
        assert self._workspace is not None
        goes_on = "Finished jobs are kept, and the same command runs the rest."
        if self._failed and (jobs := self._failures.jobs):
            logs = self._workspace.folder / "logs"
            self._screen.say(f"{len(jobs)} job(s) failed; see {logs}/. {goes_on}")
        elif self._failures.interrupted:
            self._screen.say(f"The run was stopped. {goes_on}")
        elif self._failed and self._bar:
            self._screen.say(f"The run failed. {goes_on}")
        elif not (self._failed or self._quiet_about("all")):
            if summary := self._workspace.current_summary():
                self._screen.findings(summary)
            else:
                self._screen.say(f"Done. {self._workspace.folder}/ holds a part of the study.")


def _is_an_exit_status(record: LogRecord) -> bool:
    """Of one job, which has a record of its own and may yet be tried again."""
    of_a_job = vars(record).get("exception") == "RuleException"
    return of_a_job and "CalledProcessError" in record.getMessage()


def _is_worth_a_line(record: LogRecord) -> bool:
    asked_for = any(folder in record.pathname for folder in _ASKED_FOR)
    return record.levelno >= WARNING or asked_for or record.getMessage() == NOTHING_TO_BE_DONE_MSG
