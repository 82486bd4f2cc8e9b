"""Install one lock: `install.py LOCK TARGET BASE DOWNLOADS`.

Both launchers run this file, the Docker one inside a build stage, so it imports nothing from sixways.
BASE is the environment whose Python is used. When TARGET is another folder, that is an overlay, or else a whole
environment for an emulated platform.
"""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

EMULATED = {"linux-aarch64": "aarch64-manylinux_2_28"}  # conda's name, and uv's


def conda_channel() -> str:
    return os.environ.get("SIXWAYS_CONDA_CHANNEL") or "conda-forge"


def uv_command() -> list[str]:
    import uv

    return [uv.find_uv_bin(), "--no-python-downloads"]


def uv_environment() -> dict[str, str]:
    """uv does not read pip's setting for a private index, which is the one that most users have."""
    index = os.environ.get("PIP_INDEX_URL")
    return {**({"UV_INDEX_URL": index} if index else {}), **os.environ}


def install_conda(packages: list[dict[str, Any]], platform: str, target: Path, downloads: Path) -> None:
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
    subdir = rattler.Subdir(platform)
    asyncio.run(rattler.install(records, target, cache_dir=downloads / "conda", platform=subdir, show_progress=False))


def install_python(packages: list[dict[str, Any]], platform: str, target: Path, base: Path, downloads: Path) -> None:
    lines = [
        " ".join([f"{package['name']}=={package['version']}", *(f"--hash=sha256:{each}" for each in package["sha256"])])
        for package in packages
    ]
    command = [*uv_command(), "pip", "install", "--quiet", "--no-deps", "--require-hashes", "--requirements=-"]
    command += [f"--python={base}/bin/python", f"--cache-dir={downloads}/uv"]
    command += [f"--target={target}"] if target != base else []
    command += [f"--python-platform={EMULATED[platform]}"] if platform in EMULATED else []
    if subprocess.run(command, input="\n".join(lines), env=uv_environment(), text=True, check=False).returncode:
        sys.exit(1)


def compile_bytecode(folder: Path, base: Path) -> None:
    # Not by uv, which cannot on Python 3.6. Packages hold stray files that do not compile, so the status is ignored.
    compiling = [f"{base}/bin/python", "-I", "-m", "compileall", "-qq", "-j0", str(folder)]
    subprocess.run(compiling, capture_output=True, check=False)


def main() -> None:
    lock_path, target, base, downloads = map(Path, sys.argv[1:])
    lock = json.loads(lock_path.read_bytes())
    platform = lock["wanted"]["platform"]
    if lock["conda"]:
        install_conda(lock["conda"], platform, target, downloads)
    site = next((each.resolve() for each in target.glob("lib/python3.*/site-packages")), target)
    if lock["python"]:
        install_python(lock["python"], platform, base if target == base else site, base, downloads)
    if lock["wanted"].get("python"):
        # Bytecode is the same on every processor. An emulator would be slow to compile even the standard library.
        compile_bytecode(site.parent if platform in EMULATED and lock["conda"] else site, base)
    os._exit(0)  # rattler's threads can abort a normal exit


if __name__ == "__main__":
    main()
