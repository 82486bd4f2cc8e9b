"""A run as JUnit XML: a suite a format, a test a cell."""

from collections import defaultdict
from xml.etree import ElementTree

from sixways.results import FAILURES, Results
from sixways.text import printable

_TAGS: dict[str, str] = {
    **dict.fromkeys((*FAILURES, "stale", "failed"), "failure"),
    **dict.fromkeys(("no-reference", "expected-failure"), "skipped"),
    "broken-runtime": "error",
}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render_junit(results: Results) -> bytes:
    suites: dict[str, ElementTree.Element] = defaultdict(lambda: ElementTree.Element("testsuite"))

    def add(suite: str, group: str, name: str, seconds: float, verdict: str, text: str) -> None:
        test = ElementTree.SubElement(suites[suite], "testcase", classname=group, name=name, time=f"{seconds:.3f}")
        if tag := _TAGS.get(verdict):
            text = printable(text)
            ElementTree.SubElement(test, tag, type=verdict, message=text.partition("\n")[0][:200]).text = text

    for id, runtime in results.runtimes.items():
        verdict = {"ready": "match", "broken": "broken-runtime"}.get(runtime.status, "no-reference")
        add("runtimes", "runtimes", f"{id} starts", 0, verdict, runtime.problem)
    for cell in results.cells:
        suite = cell.format or "references"
        name = " ".join(filter(None, (cell.case, cell.route, cell.reader and f"-> {cell.reader}", cell.loader)))
        # A check fails by its models, and an old reader that nobody asked for may fail in one that passes.
        passed = cell.case in results.checks and results.checks[cell.case].passed
        verdict = "expected-failure" if cell.expected or (passed and cell.finding) else cell.verdict
        add(suite, f"{suite}.{cell.writer}", name, cell.seconds, verdict, f"{cell.message}\n{cell.diagnosis}".strip())
    for id, checked in results.checks.items():
        add("models", "models", id, 0, "match" if checked.passed else "failed", checked.headline)
    for id in results.stale:
        add("expectations", "expectations", id, 0, "stale", "It is expected to fail, and its own cell now passes.")

    root = ElementTree.Element("testsuites", name="sixways", time=str(results.seconds))
    for name, element in suites.items():
        element.set("name", name)
        root.append(element)
    for element in (root, *root):
        for count, tag in {"tests": "testcase", **_COUNTS}.items():
            element.set(count, str(sum(1 for _ in element.iter(tag))))
    content: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return content
