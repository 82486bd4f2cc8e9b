"""Runs loading snippets in a runtime's own environment, built with its own toolchain."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from sixways.folders import IMAGES
from sixways.runtimes.local import LocalLauncher
from sixways.runtimes.recipe import make_recipe

_BUILD = {
    "c": r"""
isolated "$gcc" -std=c11 -Wall -Wextra -Werror -isystem "$tensorflow_include" -idirafter headers main.c -o main \
    "${tensorflow_link[@]}"
""",
    "go": r"""
source "$2"
go_variables+=(C_INCLUDE_PATH="$PWD/headers")
printf '"%s"\n' "${tensorflow_link[@]}" >link.arguments
run_gofmt main.go | diff main.go -
run_go vet main.go
run_go build -ldflags="-s -w -linkmode=external -extldflags=@link.arguments" -o main main.go
""",
}

# For a wheel that has no header, such as 1.15.
_HEADER = """
TF_Tensor *TF_AllocateTensor(TF_DataType, const int64_t *shape, int rank, size_t size);
size_t TF_DataTypeSize(TF_DataType);
"""

_EACH = """
import contextlib, io, json, sys
printed = []
for code in json.load(sys.stdin):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(code, {})
    printed.append(output.getvalue())
print(json.dumps(printed))
"""


def _built(catalogue, runtime):
    launcher = LocalLauncher()
    recipe = make_recipe(catalogue[runtime], catalogue, launcher.platform)
    if launcher.missing(recipe):
        launcher.build(recipe)
    return recipe, launcher.root


def _run(command, folder, variables, given=""):
    done = subprocess.run(command, cwd=folder, env=variables, input=given.encode(), capture_output=True, timeout=300)
    printed = done.stdout.decode(errors="replace")
    assert done.returncode == 0, printed + done.stderr.decode(errors="replace")[-4000:]
    return printed


def run_compiled(catalogue, runtime, snippet, cwd=None):
    """What a C or Go snippet prints. It must build without a warning, and in Go be formatted and vetted."""
    recipe, root = _built(catalogue, runtime)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / snippet.file).write_text(snippet.code, encoding="utf-8")
        header = folder / "headers/tensorflow/c/c_api.h"
        header.parent.mkdir(parents=True)
        header.write_text((IMAGES / "libtensorflow/declarations.h").read_text() + _HEADER)
        script = f'set -eu\nsource "$1"\n{_BUILD[snippet.language]}'
        variables = {**os.environ, **recipe.build_variables(root), "DOWNLOADS": str(root / "downloads")}
        _run(["bash", "-c", script, "build", IMAGES / "libtensorflow/flags.sh", IMAGES / "go/go.sh"], folder, variables)
        return _run([folder / "main"], cwd or folder, recipe.variables(root, folder))


def run_python(catalogue, runtime, snippets, cwd=None):
    """What each Python snippet prints. They share a process, since importing TensorFlow takes longest."""
    recipe, root = _built(catalogue, runtime)
    with tempfile.TemporaryDirectory() as folder:
        command = [root / recipe.environment.folder / "bin/python", "-c", _EACH]
        codes = json.dumps([each.code for each in snippets])
        printed = _run(command, cwd or folder, recipe.variables(root, Path(folder)), codes)
    return json.loads(printed.splitlines()[-1])


def printed_values(printed):
    """The words that a snippet printed for each output, in any language."""
    lines = (line.partition(": ") for line in printed.splitlines())
    return {name: values.strip("[]").split() for name, _, values in lines}


def run_script(catalogue, runtime, script, cwd):
    recipe, root = _built(catalogue, runtime)
    with tempfile.TemporaryDirectory() as folder:
        command = [root / recipe.environment.folder / "bin/python", script]
        return _run(command, cwd, recipe.variables(root, Path(folder)))
