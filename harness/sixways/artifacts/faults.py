"""Files that stand where a model's should, and hold none of it."""

from pathlib import Path

from sixways.errors import BadInput

POINTERS = (b"version https://git-lfs.github.com/spec/", b"version https://hawser.github.com/spec/")


def refuse_stub(path: Path) -> None:
    """Raise BadInput for a file that is empty, cannot be read, or is a Git LFS pointer."""
    try:
        with path.open("rb") as file:
            start = file.read(64)
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    if not start:
        raise BadInput(f"{path} is empty. Copy or download it again.")
    if start.startswith(POINTERS):
        raise BadInput(f"{path} is a Git LFS pointer, not the file itself. Run `git lfs pull` in its repository.")
