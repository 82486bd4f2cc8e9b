"""Run every finding's script by itself in its runtimes, and say whether it shows the failure.

python benchmarks/scripts.py RUN [FINDING...]
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from sixways.matrix.steps import SHUFFLED
from sixways.report.files import read_run
from sixways.results import Cell
from sixways.runtimes.catalogue import Catalogue
from sixways.runtimes.known import load_catalogue
from sixways.runtimes.local import LocalLauncher
from sixways.runtimes.recipe import make_recipe

PATIENCE = 600  # seconds a step
LEAST_SHARE = 0.7  # of the words of the cell's message; paths and generated names differ


class Outcome(NamedTuple):
    failed: str  # the step that exited non-zero, if any
    status: int
    output: str


def run_script(script: str, cell: Cell, catalogue: Catalogue) -> Outcome:
    launcher = LocalLauncher()
    with tempfile.TemporaryDirectory(prefix="sixways-script-") as folder:
        Path(folder, "script.py").write_text(script, encoding="utf-8")
        for step, runtime in (("write", cell.writer), ("read", cell.reader or cell.writer)):
            recipe = make_recipe(catalogue[runtime], catalogue, launcher.platform)
            launcher.build(recipe)
            done = subprocess.run(
                [launcher.root / recipe.environment.folder / "bin" / "python", "-s", "script.py", step],
                cwd=folder,
                env=recipe.variables(launcher.root, Path(folder)),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=PATIENCE,
            )
            output = done.stdout.decode(errors="replace")
            if done.returncode:
                return Outcome(step, done.returncode, output)
    return Outcome("", 0, output)


def words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{3,}", re.sub(r"<[\w.+-]+>\S*", "", text).lower()))


def shortfall(cell: Cell, outcome: Outcome) -> str:
    """Why this is not the cell's failure. Empty if it is."""
    step = "read" if cell.reader else "write"
    if outcome.failed != step:
        return f"the {outcome.failed} step failed instead" if outcome.failed else "both steps passed"
    if cell.verdict == "crash":
        return "" if outcome.status != 1 or "Traceback" not in outcome.output else "it raised an error instead"
    if cell.verdict == "timeout":
        return "" if "Timeout (" in outcome.output else "it did not hang"
    if cell.verdict == "mismatch":
        found = re.search(r"^MISMATCH(?: in call (\d+))?: (.*)", outcome.output, re.MULTILINE)
        if not found:
            return "it raised an error instead"
        return "" if int(found[1] or 1) == (cell.call or 1) else f"call {found[1]} differed, not call {cell.call}"
    wanted = words(cell.message.partition("\nThis was call")[0].replace(SHUFFLED, ""))  # our own remarks
    share = len(wanted & words(outcome.output)) / len(wanted) if wanted else 1.0
    return "" if share >= LEAST_SHARE else f"the error is another: it has {share:.0%} of the message's words"


def main(run: Path, chosen: list[str]) -> int:
    catalogue = load_catalogue()
    findings = {id: each for id, each in read_run(run).findings.items() if id in chosen or not chosen}
    folder = run if run.is_dir() else run.parent
    shown = 0
    for id, finding in findings.items():
        if not finding.reproduce:
            print(f"MISSES {id}: it has no script", flush=True)
            continue
        outcome = run_script((folder / finding.reproduce).read_text(encoding="utf-8"), finding.example, catalogue)
        if problem := shortfall(finding.example, outcome):
            print(f"MISSES {id}: {problem}", *outcome.output.splitlines()[-6:], sep="\n    ", flush=True)
        else:
            shown += 1
            print(f"shows  {id}: {finding.example.verdict}", flush=True)
    print(f"{shown} of {len(findings)} scripts show their failure.")
    return int(shown < len(findings))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
