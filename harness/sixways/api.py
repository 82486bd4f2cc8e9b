"""sixways from Python, and from pytest."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sixways.artifacts.model import Choice
from sixways.checking.arrays import Source
from sixways.checking.baseline import own_tolerance
from sixways.checking.request import Request
from sixways.checking.run import run_checks
from sixways.checking.setup import Setup
from sixways.report.answers import render_answers
from sixways.results import Cell, Results
from sixways.settings import load_settings

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class CheckResult:
    """True when `sixways check` would exit 0. Its text is the answer."""

    results: Results

    @property
    def ok(self) -> bool:
        return not (self.results.unexpected or self.results.broken)

    @property
    def cells(self) -> list[Cell]:
        return self.results.cells

    @property
    def works(self) -> list[str]:
        """The readers that run the model, the first of two, and do not disagree."""
        return next(iter(self.results.checks.values())).works

    def require(self) -> None:
        """Fail a test with the whole answer, unless the check passed."""
        __tracebackhide__ = True
        if not self.ok:
            raise AssertionError(str(self))

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return render_answers(self.results)

    def __repr__(self) -> str:
        return f"<{' '.join(each.headline for each in self.results.checks.values())}>"


def _several(given: str | Sequence[str]) -> Sequence[str]:
    return [given] if isinstance(given, str) else given


def check(
    model: PathLike,
    other: PathLike | None = None,
    *,
    inputs: Source | None = None,
    expected: Source | None = None,
    readers: str | Sequence[str] = (),
    loaders: str | Sequence[str] = (),
    signature: str | None = None,
    tags: str | Sequence[str] = (),
    feeds: str | Sequence[str] = (),
    fetches: str | Sequence[str] = (),
    pairs: Mapping[str, str] | None = None,
    via: str | None = None,
    routes: str | Sequence[str] = (),
    interface: bool = False,
    imports: str | Sequence[str] = (),
    packages: str | Sequence[str] = (),
    atol: float | None = None,
    rtol: float | None = None,
    backend: Literal["auto", "local", "docker"] | None = None,
    trust: bool = False,
    jobs: int | None = None,
    out: PathLike | None = None,
) -> CheckResult:
    """As `sixways check`. `inputs` and `expected` may be mappings of arrays, `packages` is `--with`, and a report
    is written only with `out`.

    Raises `sixways.BadInput` for a file or an argument that cannot be used.
    """
    request = Request(
        model=Path(model),
        other=Path(other) if other else None,
        inputs=inputs,
        expected=expected,
        choice=Choice(signature, _several(tags), _several(feeds), _several(fetches)),
        pairs=pairs or {},
        readers=_several(readers),
        loaders=_several(loaders),
        tolerance=own_tolerance(atol, rtol),
        via=via,
        routes=_several(routes),
        interface=interface,
    )
    where = backend or os.environ.get("SIXWAYS_BACKEND", "auto")
    setup = Setup(
        settings=load_settings(),
        backend=where,
        trust=trust,
        jobs=jobs,
        imports=_several(imports),
        packages=_several(packages),
    )
    results = run_checks([request], setup, Path(out) if out else None)
    if results.partial:
        raise KeyboardInterrupt
    return CheckResult(results)
