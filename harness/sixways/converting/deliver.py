"""Put a result where the user asked, whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from sixways.artifacts.model import Model
from sixways.errors import BadInput


def check_free(path: Path, sources: Iterable[Path], force: bool) -> None:
    real = path.resolve()
    for source in map(Path.resolve, sources):
        if source.is_relative_to(real) or (real.is_relative_to(source) and _is_savedmodel(source)):
            raise BadInput(f"-o {path} would change {source}, which is an input. Choose another path.")
    if not (path.exists() or path.is_symlink()) or (path.is_dir() and not any(path.iterdir())):
        return
    if not force:
        raise BadInput(f"{path} exists. Choose another path, or give --force.")
    if path.is_dir() and not _is_savedmodel(path):
        raise BadInput(f"{path} is a folder of other things, which even --force does not replace.")


def _is_savedmodel(folder: Path) -> bool:
    return (folder / "saved_model.pb").is_file() or (folder / "saved_model.pbtxt").is_file()


def places(model: Model, home: Path, out: Path) -> dict[Path, Path]:
    """For each file or folder of the result, where it is now. `home` is the model's entry."""
    if model.description.format == "metagraph":
        own = (name for name in model.files if name.startswith(f"{model.entry}."))
        return {out.with_name(out.name + name.removeprefix(model.entry)): model.files[name] for name in own}
    if model.description.format == "keras-weights":  # Keras 3 knows its own layout by the name
        [weights] = (path for name, path in model.files.items() if name != model.entry)
        return {out: home, out.with_suffix(".weights.h5" if weights.name.endswith(".weights.h5") else ".h5"): weights}
    beside = {name: path for name, path in model.files.items() if not Path(name).is_relative_to(model.entry)}
    return {out: home, **{out.parent / name: path for name, path in beside.items()}}


def deliver(made: Mapping[Path, Path], sources: Iterable[Path], force: bool) -> None:
    sources = list(sources)
    for path in made:
        check_free(path, sources, force)
    first = next(iter(made))
    try:
        first.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".sixways-", dir=first.parent) as near:
            for number, source in enumerate(made.values()):
                _copy(source, Path(near, str(number)))
            for number, path in enumerate(made):
                path.parent.mkdir(parents=True, exist_ok=True)
                if path.is_dir() or (path.exists() and Path(near, str(number)).is_dir()):
                    path.rename(Path(near, f"old-{number}"))
                Path(near, str(number)).replace(path)
    except OSError as error:
        raise BadInput(f"Cannot write {first}: {error.strerror}.") from error


def _copy(source: Path, path: Path) -> None:
    """With the permissions of the user's own new files."""
    if not source.is_dir():
        shutil.copyfile(source, path)
        return
    path.mkdir()
    for each in source.iterdir():
        _copy(each, path / each.name)
