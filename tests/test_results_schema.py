import json
from pathlib import Path

import jsonschema
import msgspec

from sixways.results import Results
from support.results import cell, run

PUBLISHED = Path(__file__).parents[1] / "docs/results.schema.json"


def test_the_published_schema_is_current_and_fits_a_run():
    schema = json.loads(PUBLISHED.read_bytes())
    assert schema == json.loads(json.dumps(msgspec.json.schema(Results))), "write it anew, as docs/results.md says"
    results = run(cell("py-tf2.15", "py-tf2.22"), cell("py-tf2.22", None, "export-error", "no"))
    jsonschema.validate(json.loads(msgspec.json.encode(results)), schema)
