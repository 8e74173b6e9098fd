import shlex

from snakemake.settings.types import DeploymentMethod
from ulastudy.runner.workspace import holds_current_results

ENVIRONMENT = "../../envs/ulastudy.yaml"
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
PYTHON = "python" if USES_CONDA else sys.executable

# As a resource of each rule, the account leaves a site profile's other defaults in place.
ACCOUNT = os.environ.get("ULASTUDY_SLURM_ACCOUNT")
SITE = {"slurm_account": ACCOUNT} if ACCOUNT else {}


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


def resource_of(name):
    return lambda wildcards: WORKSPACE.resources[wildcards.key][name]


def print_summary():
    summary = WORKSPACE.folder / "summary.txt"
    if holds_current_results(WORKSPACE.folder) and summary.exists():
        print(f"\n{summary.read_text(encoding='utf-8')}", file=sys.stderr)
