import re
import shlex

from snakemake.settings.types import DeploymentMethod
from ulastudy.study.warm_start import start_server

ENVIRONMENT = "../../envs/ulastudy.yaml"
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
PYTHON = "python" if USES_CONDA else sys.executable
DEFAULT_JOBS_PER_SECOND = 100  # Snakemake's; a user who asks for fewer gets that


def command_for(task=None):
    """The shell command of the named task, or of the job whose key is the wildcard.

    Snakemake does not track a parameter that takes `output`, so moving Python reruns nothing.
    """

    def command(wildcards, output):
        name = task or wildcards.key
        script = ROOT / "workflow/scripts/task.py"
        return shlex.join(map(str, [PYTHON, script, FROZEN, name, WORKSPACE.log(name)]))

    return command


def needs_of(wildcards):
    return [WORKSPACE.store.path(job) for job in WORKSPACE.jobs[wildcards.key].needs]


def resources_for(task=None):
    """What the named task, or the job whose key is the wildcard, asks of a cluster."""

    def forecast(resource):
        return lambda wildcards: WORKSPACE.resources[task or wildcards.key][resource]

    resources = {"mem_mb": forecast("mem_mb"), "runtime": forecast("runtime")}
    # SLURM's plugin would prefer a site's default per core to `mem_mb`. Every job has one core.
    if "mem_mb_per_cpu" in (workflow.resource_settings.default_resources or {}).keys():
        resources["mem_mb_per_cpu"] = forecast("mem_mb")
    # As a resource of each rule, the account leaves a site profile's other defaults in place.
    if account := os.environ.get("ULASTUDY_SLURM_ACCOUNT"):
        resources["slurm_account"] = account
    return resources


def require_python_that_a_cluster_can_start():
    """Snakemake puts the path to Python in each cluster job's script without quotes."""
    if workflow.non_local_exec and re.search(r"""[\s'"()&;$]""", sys.executable):
        sys.exit(
            f"Snakemake cannot start cluster jobs with {sys.executable}. Install ulastudy in an "
            "environment whose path has no space, quote, bracket, &, ; or $."
        )


def speed_up_local_jobs():
    if workflow.non_local_exec:
        return
    # A user's code may start processes or rely on Python's own exit, so it gets a new Python.
    subjects = filter(None, (job.sampled for job in WORKSPACE.jobs.values()))
    if not (USES_CONDA or any(each.family.RUNS_USERS_CODE for each in subjects)):
        start_server()
    # To limit the rate of submissions, Snakemake adds a timer for each job that ends, and all tick
    # until the run is over. After a few hundred jobs they take a whole core.
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if limit and limit.max_jobs / limit.timespan >= DEFAULT_JOBS_PER_SECOND:
        workflow.scheduler.job_rate_limiter = None
