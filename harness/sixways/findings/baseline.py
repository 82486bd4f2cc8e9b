"""With a baseline, the only failures that count are those that it does not share."""

from collections.abc import Mapping, Sequence

from sixways.results import Cell


def regressions(cells: Sequence[Cell], baselines: Mapping[str, str]) -> list[Cell]:
    """The cells of a candidate that fail where the same cell of its baseline works."""
    worked = {cell.key for cell in cells if cell.verdict == "match"}
    worked |= {(*cell.key[:4], "", "") for cell in cells if cell.reader}  # its export did
    worked |= {(*cell.key[:2], "", "", "", "") for cell in cells if cell.format}  # and the case built

    def counterpart(cell: Cell) -> tuple[str, ...]:
        case, writer, format, route, reader, loader = cell.key
        return case, baselines.get(writer, writer), format, route, baselines.get(reader, reader), loader

    # A route that cannot be judged has not failed, but a case that no longer builds has.
    failing = (cell for cell in cells if cell.finding or (cell.verdict == "no-reference" and not cell.format))
    return [cell for cell in failing if counterpart(cell) != cell.key and counterpart(cell) in worked]
