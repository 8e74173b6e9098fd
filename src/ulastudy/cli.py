"""The `ulastudy` command. Subcommands import what they need, so that each starts quickly."""

import argparse
import json
import sys
from importlib.metadata import version
from pathlib import Path

from ulastudy.common.errors import InputError
from ulastudy.common.storage import do_without_file_locks
from ulastudy.study.bundle import DEFAULT_STUDY, ROOT


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ulastudy", description="Measure one long ULA chain against many parallel ones."
    )
    parser.add_argument("--version", action="version", version=version("ulastudy"))
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, text: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=text, description=text, allow_abbrev=False)

    run = command("run", "run a study into ./results/; other flags go to Snakemake")
    resume = command("resume", "like run, after releasing the lock that a killed run left")
    for runner in run, resume:
        runner.usage = "%(prog)s [study.yaml] [--verbose] [--on-slurm] [--cores N] ..."
        runner.epilog = "With --verbose, Snakemake's own log takes the place of the progress bar."
        runner.add_argument("--on-slurm", action="store_true", help="submit the jobs to SLURM")
        runner.add_argument("--slurm-account", metavar="NAME", help="the account that they charge")
    check = command("check", "validate a study and estimate its size")
    check.add_argument("study", nargs="?", type=Path, default=DEFAULT_STUDY)
    advise = command("advise", "the quickest way to estimate each target's covariance")
    advise.add_argument("study", type=Path)
    for name, kind, default, text in (
        ("epsilon", float, 0.05, "the error to reach, as a share of the covariance's norm"),
        ("processors", int, 1, "how many chains can run at the same time"),
        ("delta", float, 0.1, "the probability with which epsilon may be missed"),
        ("max-seconds", float, 600, "refuse a target that would take longer to measure"),
    ):
        advise.add_argument(f"--{name}", type=kind, default=default, help=f"{text} ({default})")
    advise.add_argument("--target", action="append", default=[], help="only this target")
    advise.add_argument("--d", type=int, help="the dimension, in place of those of `covariance`")
    init = command("init", "write a commented starter study")
    init.add_argument("path", nargs="?", type=Path, default=Path("study.yaml"))
    command("schema", "print the JSON Schema of study files")
    plan = command("plan", "print what Propositions 2 and 3 prescribe")
    plan.add_argument("--d", type=int, required=True)
    plan.add_argument("--epsilon", type=float, required=True)
    for name, default in ("alpha", 1.0), ("beta", 1.0), ("delta", 0.1):
        plan.add_argument(f"--{name}", type=float, default=default, help="default: %(default)s")
    publish = command("publish", "copy a finished study's summaries and figures")
    publish.add_argument("results", type=Path)
    publish.add_argument("destination", type=Path)
    command("redraw", "redraw a published folder's figures").add_argument("folder", type=Path)
    return parser


def main(argv: list[str] | None = None) -> None:
    parser = _parser()
    arguments, others = parser.parse_known_args(argv)
    if others and arguments.command not in {"run", "resume"}:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    do_without_file_locks()
    try:
        _dispatch(arguments, others)
    except (InputError, OSError) as error:
        sys.exit(str(error))


def _dispatch(arguments: argparse.Namespace, others: list[str]) -> None:
    match arguments.command:
        case "run" | "resume":
            from ulastudy.launch import launch

            unlock = arguments.command == "resume"
            launch(others, arguments.on_slurm, arguments.slurm_account, unlock)
        case "check":
            from ulastudy.study.loading import load_study
            from ulastudy.study.size import size_report

            print(size_report(load_study(arguments.study)))
        case "advise":
            from ulastudy.api.advice_command import advise_on_study

            keys = "epsilon", "processors", "delta", "max_seconds"
            goal = {key: getattr(arguments, key) for key in keys}
            advise_on_study(arguments.study, arguments.target, arguments.d, **goal)
        case "init":
            _init(arguments.path)
        case "schema":
            from ulastudy.study.model import Study

            print(json.dumps(Study.model_json_schema(), indent=1, ensure_ascii=False))
        case "plan":
            _plan(arguments.alpha, arguments.beta, arguments.d, arguments.epsilon, arguments.delta)
        case "publish":
            from ulastudy.report.publish import publish

            publish(arguments.results, arguments.destination)
        case "redraw":
            from ulastudy.report.publish import redraw

            redraw(arguments.folder)


def _init(path: Path) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write((ROOT / "config/starter.yaml").read_text(encoding="utf-8"))
    except OSError as error:
        raise InputError(f"Cannot create {path}: {error.strerror}; give another path") from None
    print(f"Wrote {path}. Edit it, then pass it to `ulastudy check` and `ulastudy run`.")


def _plan(alpha: float, beta: float, d: int, epsilon: float, delta: float) -> None:
    from tabulate import tabulate

    from ulastudy.theory import paper_a

    if not (1e-20 < alpha <= beta < 1e20 and 1 <= d < 1e20 and epsilon > 1e-20 and 0 < delta < 1):
        raise InputError(
            "give 0 < alpha ≤ beta, d ≥ 1, epsilon > 0 and 0 < delta < 1, within 10^±20"
        )
    single = paper_a.proposition2(alpha, beta, d, epsilon, delta)
    parallel = paper_a.proposition3(alpha, beta, d, epsilon, delta)
    if single.reason:
        raise InputError(f"Paper A prescribes nothing here: it {single.reason}")
    rows = [
        ["One chain (Proposition 2)", *single[:4]],
        ["Parallel chains (Proposition 3)", *parallel[:4]],
    ]
    print(tabulate(rows, ["", "step size η", "burn-in m", "n or N", "gradients"], floatfmt=".6g"))
    print(f"\nRatio of gradients: {parallel.cost / single.cost:.4g}, or about log(48d/(αε)).")
