"""Which cells exist. This follows from what the workers declare, never from what failed."""

import fnmatch
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from sixways.cases.model import Case
from sixways.cases.support import lacking
from sixways.runtimes.protocol import Hello, Loader, Route


class Read(NamedTuple):
    reader: str
    loader: Loader


Step = Literal["reference", "export"] | Read


@dataclass(frozen=True)
class Job:
    """The cells that share one reference."""

    case: Case
    writer: str
    exports: Mapping[Route, Sequence[Read]]

    @property
    def size(self) -> int:
        return sum(map(len, self.exports.values()))

    def part(self, route: Route, reads: Sequence[Read]) -> Job:
        return Job(self.case, self.writer, {route: reads})


@dataclass(frozen=True)
class Space:
    """The runtimes and routes of a run."""

    writers: Mapping[str, Hello]
    readers: Mapping[str, Hello]
    formats: Sequence[str]
    routes: Sequence[str] = ("*",)  # globs

    def jobs(self, cases: Iterable[Case]) -> Iterator[Job]:
        reads_of = cache(self._reads)
        for case in cases:
            rebuilders = frozenset(reader for reader, hello in self.readers.items() if not lacking(hello, case))
            for writer, hello in self.writers.items():
                if lacking(hello, case):
                    continue
                exports = {
                    route: reads
                    for route in hello.routes
                    if (case.tensors or not route.holds_tensors) and (reads := reads_of(route, rebuilders))
                }
                if exports:
                    yield Job(case, writer, exports)

    def _reads(self, route: Route, rebuilders: frozenset[str]) -> list[Read]:
        chosen = route.format in self.formats and any(fnmatch.fnmatchcase(route.name, each) for each in self.routes)
        if not chosen or "case" not in route.takes:
            return []
        return [
            Read(reader, loader)
            for reader, hello in self.readers.items()
            for loader in hello.loaders
            if loader.format == route.format
            and not loader.fallback
            and (not loader.routes or route.name in loader.routes)
            and (not loader.rebuilds or reader in rebuilders)
        ]
