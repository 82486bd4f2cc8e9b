// The run, and queries over its cells. A cell is an index into the columns until a view shows it.

const run = JSON.parse(document.getElementById("data").textContent);
const columns = run.columns;
const cellCount = columns.verdict.codes.length;

const byId = (records) => new Map(records.map((record) => [record.id, record]));
const runtimes = byId(run.runtimes);
const cases = byId(run.cases);
const findings = byId(run.findings);

const keyOf = (...parts) => JSON.stringify(parts);
const codeTable = (rows) => new Map(rows.map(([id, format, how, code]) => [keyOf(id, format, how), code]));
const saveCode = codeTable(run.saves);
const loadCode = codeTable(run.loads);

const CELL_KEY = ["case", "writer", "format", "route", "reader", "loader"];
const KINDS = new Map([
  ["match", "match"],
  ["mismatch", "wrong"],
  ...["export-error", "load-error", "run-error", "crash", "timeout"].map((verdict) => [verdict, "error"]),
]);
// "none" is no evidence either way.
const kindOf = (verdict) => KINDS.get(verdict) ?? "none";
const isFailure = (verdict) => kindOf(verdict) === "wrong" || kindOf(verdict) === "error";

const at = (field, index) => columns[field].values[columns[field].codes[index]];
const valuesOf = (field) => columns[field].values.filter((value) => value !== null);

function cellAt(index) {
  const cell = Object.fromEntries(Object.keys(columns).map((field) => [field, at(field, index)]));
  return { ...cell, sample: JSON.parse(cell.sample) };
}

function inOrderOf(known, values) {
  return [...known.filter((value) => values.includes(value)), ...values.filter((value) => !known.includes(value))];
}

const writers = inOrderOf([...runtimes.keys()], valuesOf("writer"));
const readers = inOrderOf([...runtimes.keys()], valuesOf("reader"));
const formats = inOrderOf(run.formats, valuesOf("format"));

// For each filter, the column that it looks at and its test. An empty name stands for none, as in a failed export.
const FILTERS = new Map([
  ...[...CELL_KEY, "finding"].map((field) => [field, [field, (value, wanted) => (value ?? "") === wanted]]),
  ["verdict", ["verdict", (value, wanted) => (wanted === "failing" ? isFailure(value) : value === wanted)]],
  ["family", ["case", (id, wanted) => cases.get(id)?.family === wanted]],
  ["layer", ["case", (id, wanted) => cases.get(id)?.layers.includes(wanted)]],
  ["language", ["reader", (id, wanted) => runtimes.get(id)?.language === wanted]],
]);

function selectCells(filters) {
  const tests = Object.entries(filters)
    .filter(([name, wanted]) => FILTERS.has(name) && wanted != null)
    .map(([name, wanted]) => {
      const [field, test] = FILTERS.get(name);
      return { codes: columns[field].codes, passes: columns[field].values.map((value) => test(value, wanted)) };
    });
  const selected = [];
  for (let index = 0; index < cellCount; index++) {
    if (tests.every((test) => test.passes[test.codes[index]])) selected.push(index);
  }
  return selected;
}

function groupCells(indexes, field) {
  const { values, codes } = columns[field];
  const groups = [];
  for (const index of indexes) (groups[codes[index]] ??= []).push(index);
  return new Map(groups.flatMap((group, code) => [[values[code], group]]));
}

const kindByCode = columns.verdict.values.map(kindOf);
const kindAt = (index) => kindByCode[columns.verdict.codes[index]];

function tally(indexes) {
  const counts = { match: 0, wrong: 0, error: 0, none: 0 };
  for (const index of indexes) counts[kindAt(index)]++;
  return { ...counts, judged: indexes.length - counts.none };
}

const allCells = selectCells({});
const totals = tally(allCells);
