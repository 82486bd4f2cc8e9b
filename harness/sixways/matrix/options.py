"""Turn a user's options into the cases and runtimes of a run, or refuse them before anything is built."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sixways.cases.files import read_cases
from sixways.cases.model import Case
from sixways.errors import BadInput
from sixways.folders import CASES
from sixways.matrix.profiles import PROFILES, Profile
from sixways.results import FORMATS
from sixways.runtimes.catalogue import Catalogue, select


@dataclass(frozen=True)
class Options:
    profile: str = "quick"
    seed: int | None = None
    models: int | None = None
    case_files: Sequence[Path] = ()
    writers: Sequence[str] = ()
    formats: Sequence[str] = ()
    readers: Sequence[str] = ()


@dataclass(frozen=True)
class Scope:
    profile: str
    seed: int
    cases: Sequence[Case]
    writers: Sequence[str]
    formats: Sequence[str]
    routes: Sequence[str]
    readers: Sequence[str]


def resolve(options: Options, catalogue: Catalogue) -> Scope:
    if options.profile not in PROFILES:
        raise BadInput(f"There is no profile {options.profile!r}. Choose from: {', '.join(PROFILES)}.")
    profile = PROFILES[options.profile]
    usual = select(profile.runtimes, catalogue, "runtime")
    writing = [id for id, runtime in catalogue.items() if runtime.writes]
    return Scope(
        profile=options.profile,
        seed=options.seed or 0,
        writers=select(options.writers, writing, "writer") or [id for id in usual if id in writing],
        formats=select(options.formats, FORMATS, "format") or FORMATS,
        routes=profile.routes,
        readers=select(options.readers, catalogue, "reader") or usual,
        cases=list({case.id: case for case in _cases(options, profile)}.values()),
    )


def _cases(options: Options, profile: Profile) -> list[Case]:
    given = [case for path in options.case_files for case in read_cases(path)]
    if given and options.seed is None and options.models is None:
        return given
    if profile.stored and options.seed is None:
        stored = read_cases(CASES / profile.stored)
        if (options.models or 0) <= len(stored):
            return given + stored[: options.models]
    from sixways.cases.drawing import draw_cases  # Hypothesis is slow to import

    return given + list(islice(draw_cases(options.seed or 0), options.models or profile.models))
