"""Choices drawn from Hypothesis, steered toward the features that earlier cases lack."""

from collections.abc import Callable, Mapping, Sequence

from hypothesis import strategies as st

_COIN = st.booleans()


class Chooser:
    """Draws only booleans.

    Hypothesis mixes constants from whichever modules are imported into the integers that it draws, so one seed would
    give other cases in another program. It leaves booleans alone. False is the simpler way, so choices still shrink.
    """

    def __init__(self, draw: st.DrawFn, seen: Mapping[str, int]) -> None:
        self._draw = draw
        self._seen = seen

    def one_in(self, odds: int) -> bool:
        return self.any(range(odds)) == odds - 1

    def any[Option](self, options: Sequence[Option]) -> Option:
        while len(options) > 1:
            middle = (len(options) + 1) // 2
            options = options[middle:] if self._draw(_COIN) else options[:middle]
        return options[0]

    def rare[Option](self, options: Sequence[Option], rarity: Callable[[Option], float]) -> Option:
        """Mostly one of those with the lowest `rarity`. Now and then any, so that features meet in new ways."""
        if len(options) > 1 and not self.one_in(4):
            scores = [rarity(option) for option in options]
            least = min(scores)
            options = [option for option, score in zip(options, scores, strict=True) if score == least]
        return self.any(options)

    def seen(self, feature: str) -> int:
        return self._seen.get(feature, 0)
