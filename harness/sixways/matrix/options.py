"""Turn a user's options into the cases and runtimes of a run, or refuse them before anything is built."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from sixways.cases.files import read_cases
from sixways.cases.model import Case
from sixways.errors import BadInput
from sixways.folders import CASES
from sixways.matrix.profiles import PROFILES, Profile
from sixways.matrix.shards import parse_shard
from sixways.results import FORMATS, Shard
from sixways.runtimes.catalogue import Catalogue, select
from sixways.runtimes.known import find_runtimes
from sixways.runtimes.overlays import Overlay


@dataclass(frozen=True)
class Options:
    profile: str = "quick"
    seed: int | None = None
    models: int | None = None
    case_files: Sequence[Path] = ()
    writers: Sequence[str] = ()
    formats: Sequence[str] = ()
    readers: Sequence[str] = ()
    shard: str = "1/1"
    minutes: float | None = None
    baseline: str | None = None
    overlay: Overlay = field(default_factory=Overlay)


@dataclass(frozen=True)
class Scope:
    profile: str
    seed: int
    cases: Sequence[Case]
    writers: Sequence[str]
    formats: Sequence[str]
    routes: Sequence[str]
    readers: Sequence[str]
    shard: Shard
    minutes: float | None
    baselines: Mapping[str, str] = field(default_factory=dict)


def resolve(options: Options, catalogue: Catalogue) -> Scope:
    if options.profile not in PROFILES:
        raise BadInput(f"There is no profile {options.profile!r}. Choose from: {', '.join(PROFILES)}.")
    if options.minutes is not None and not 0 < options.minutes < math.inf:
        raise BadInput("--time takes a number of minutes above 0.")
    profile = PROFILES[options.profile]
    usual = select(profile.runtimes, catalogue, "runtime")
    today = int(datetime.now(UTC).strftime("%Y%m%d"))
    seed = options.seed if options.seed is not None else today if profile.daily else 0
    scope = Scope(
        profile=options.profile,
        seed=seed,
        shard=parse_shard(options.shard),
        writers=find_runtimes(options.writers, catalogue, "writer") or [id for id in usual if catalogue[id].writes],
        formats=select(options.formats, FORMATS, "format") or FORMATS,
        # Who names a case or a format wants to know all about it.
        routes=("*",) if options.case_files or options.formats else profile.routes,
        minutes=options.minutes or profile.minutes,
        readers=find_runtimes(options.readers, catalogue, "reader") or usual,
        cases=list({case.id: case for case in _cases(options, profile, seed)}.values()),
    )
    if options.baseline:
        return _against_baseline(scope, options, catalogue)
    catalogue |= {
        id: options.overlay.over(catalogue[id]) for id in (*scope.writers, *scope.readers) if options.overlay.added
    }
    return scope


def _against_baseline(scope: Scope, options: Options, catalogue: Catalogue) -> Scope:
    """The candidate is the baseline with the overlay, or else the one named writer. Each reads the other's files."""
    [baseline, *more] = find_runtimes([options.baseline or ""], catalogue, "writer")
    [candidate, *others] = scope.writers if options.writers else [baseline]
    if more or others or (candidate == baseline and not options.overlay.added):
        raise BadInput(
            "--baseline takes one runtime, and compares it with itself --with a package, or with one --writer."
        )
    if options.overlay.added:
        row, candidate = catalogue[candidate], f"{candidate}-with"
        # It keeps the row's id, and with it the locks and the build.
        catalogue[candidate] = options.overlay.over(row)
    readers = list(dict.fromkeys([baseline, candidate, *(scope.readers if options.readers else ())]))
    return replace(scope, writers=[baseline, candidate], readers=readers, baselines={candidate: baseline})


def _cases(options: Options, profile: Profile, seed: int) -> list[Case]:
    given = [case for path in options.case_files for case in read_cases(path)]
    if given and options.seed is None and options.models is None:
        return given
    if profile.stored and options.seed is None:
        stored = read_cases(CASES / profile.stored)
        if (options.models or 0) <= len(stored):
            return given + stored[: options.models]
    from sixways.cases.drawing import draw_cases  # Hypothesis is slow to import

    return given + list(islice(draw_cases(seed), options.models or profile.models))
