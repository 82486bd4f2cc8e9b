from xml.etree import ElementTree

from sixways.matrix.cells import blank
from sixways.report.junit import render_junit
from sixways.results import Results, RuntimeInfo
from sixways.runtimes.protocol import Route
from support.running import DENSE

HOSTILE = '</failure><b a="1">&amp; ]]> é'


def test_verdicts_are_counted_and_messages_stay_text():
    results = Results(seed=0, profile="quick", started="")
    results.runtimes["litert"] = RuntimeInfo(language="python", backend="local", status="broken", problem="\x00lost")
    for verdict in ("match", "mismatch", "crash", "no-reference", "broken-runtime"):
        results.cells.append(blank(DENSE.id, "py-tf2.15", Route("tflite", "from_keras_model")))
        results.cells[-1].verdict, results.cells[-1].message = verdict, HOSTILE
    root = ElementTree.fromstring(render_junit(results))
    assert [root.get(count) for count in ("tests", "failures", "errors", "skipped")] == ["6", "2", "2", "1"]
    assert {failure.text for failure in root.iter("failure")} == {HOSTILE}
