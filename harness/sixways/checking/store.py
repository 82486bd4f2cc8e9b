"""The arrays and snippets of a check, kept aside until its report is written."""

from pathlib import Path

from sixways.checking.arrays import Named, write_arrays

FOLDER = "checked"


class Store:
    """Each method returns a path relative to the run's folder. With no folder, nothing is kept."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder

    def arrays(self, subject: str, name: str, arrays: Named) -> str | None:
        if not self.folder:
            return None
        write_arrays(self.folder / FOLDER / subject / f"{name}.npz", arrays)
        return f"{FOLDER}/{subject}/{name}.npz"
