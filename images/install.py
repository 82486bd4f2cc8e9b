"""Install one lock: `install.py LOCK TARGET BASE DOWNLOADS`.

Both launchers run this file, the Docker one inside a build stage, so it imports nothing from sixways.
BASE is the environment whose Python is used. When TARGET is another folder, that is an overlay.
"""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any


def conda_channel() -> str:
    return os.environ.get("SIXWAYS_CONDA_CHANNEL") or "conda-forge"


def uv_command() -> list[str]:
    import uv

    return [uv.find_uv_bin(), "--no-python-downloads"]


def uv_environment() -> dict[str, str]:
    """uv does not read pip's setting for a private index, which is the one that most users have."""
    index = os.environ.get("PIP_INDEX_URL")
    return {**({"UV_INDEX_URL": index} if index else {}), **os.environ}


def install_conda(packages: list[dict[str, Any]], target: Path, downloads: Path) -> None:
    import rattler

    channel = rattler.Channel(conda_channel()).base_url.rstrip("/")
    records = [
        rattler.RepoDataRecord(
            rattler.PackageRecord(
                name=package["name"],
                version=package["version"],
                build=rattler.BuildString(package["build"]),
                build_number=0,
                subdir=package["subdir"],
                noarch=package["noarch"],
                sha256=bytes.fromhex(package["sha256"]),
                size=package["size"],
            ),
            package["file"],
            f"{channel}/{package['subdir']}/{package['file']}",
            channel,
        )
        for package in packages
    ]
    asyncio.run(rattler.install(records, target, cache_dir=downloads / "conda", show_progress=False))


def install_python(packages: list[dict[str, Any]], target: Path, base: Path, downloads: Path) -> None:
    lines = [
        " ".join([f"{package['name']}=={package['version']}", *(f"--hash=sha256:{each}" for each in package["sha256"])])
        for package in packages
    ]
    command = [*uv_command(), "pip", "install", "--quiet", "--no-deps", "--require-hashes", "--requirements=-"]
    command += [f"--python={base}/bin/python", f"--cache-dir={downloads}/uv"]
    command += [f"--target={target}"] if target != base else []
    if subprocess.run(command, input="\n".join(lines), env=uv_environment(), text=True, check=False).returncode:
        sys.exit(1)
    # Not by uv, which cannot on Python 3.6. Packages hold stray files that do not compile, so the status is ignored.
    for folder in [target] if target != base else base.glob("lib/python3.*/site-packages"):
        compiling = [f"{base}/bin/python", "-I", "-m", "compileall", "-qq", "-j0", str(folder)]
        subprocess.run(compiling, capture_output=True, check=False)


def main() -> None:
    lock_path, target, base, downloads = map(Path, sys.argv[1:])
    lock = json.loads(lock_path.read_bytes())
    if lock["conda"]:
        install_conda(lock["conda"], target, downloads)
    if lock["python"]:
        install_python(lock["python"], target, base, downloads)
    os._exit(0)  # rattler's threads can abort a normal exit


if __name__ == "__main__":
    main()
