"""What it takes to run a model on Android, told from the file alone."""

from sixways.artifacts.android.needs import Needs, android_needs
from sixways.artifacts.android.sentences import in_words
from sixways.artifacts.model import Model

__all__ = ["Needs", "android_answers", "android_needs"]


def android_answers(model: Model) -> list[str]:
    """A few plain sentences; none where there is nothing to say. It reads the model's files, so they must be open."""
    return in_words(model, android_needs(model))
