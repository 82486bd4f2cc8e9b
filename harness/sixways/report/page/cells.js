// Lists of cells, and one cell in full.

const REPEATS = new Map([
  ["confirmed", "Confirmed in new processes"],
  ["varies", "Varies: new processes gave another result"],
]);
const NO_EVIDENCE = new Map([
  ["no-reference", "The writer gave no usable reference for this case. That is no evidence either way."],
  ["broken-runtime", "The environment or sixways itself failed. That says nothing about compatibility."],
]);
const WORST_FIRST = ["wrong", "error", "match", "none"];

const journey = (cell) => (cell.reader ? `${cell.writer} → ${cell.reader}` : cell.writer);
const method = (cell) => [cell.route, cell.loader].filter(Boolean).join(" → ");

function cellRow(index) {
  const cell = cellAt(index);
  const error = cell.max_abs_error === null ? "" : `error ${figure(cell.max_abs_error)}`;
  return h(
    "li",
    h(
      "a",
      { href: href("cell", cellParams(cell)) },
      h("span", verdictBadge(cell.verdict)),
      h("span", journey(cell), h("span.how", cell.case)),
      h("span", cell.format, h("span.how", method(cell))),
      h("span.excerpt", cell.message.slice(0, 240) || error),
    ),
  );
}

function cellList(indexes, params) {
  if (!indexes.length) return nothing("No cell fits.");
  const sorted = WORST_FIRST.flatMap((kind) => indexes.filter((index) => kindAt(index) === kind));
  return paged(sorted, params, (shown) => h("ul.cells.card", shown.map(cellRow)));
}

function cellsView(params) {
  const indexes = selectCells(params);
  const counts = tally(indexes);
  const chip = (name) =>
    h(
      "a.chip",
      { href: hrefWith({ [name]: null }), title: "Remove this filter" },
      `${name}: ${params[name] || "none"} ✕`,
    );
  return [
    h("h1", count(indexes.length, "cell")),
    h(
      "p.lead",
      tallyLine(counts, counts.none > 0 && h("span", sign("none"), `${number(counts.none)} without evidence`)),
    ),
    h("div.filters", cellPickers(params)),
    h("p.chips", [...CELL_KEY, "finding"].filter((name) => params[name] != null).map(chip)),
    cellList(indexes, params),
  ];
}

function modelBlock(id) {
  const model = cases.get(id);
  if (!model) return nothing(`The run does not hold the case ${id}.`);
  return [
    codeBlock(id, model.listing),
    h("details", h("summary", "As a file for --case"), codeBlock("case.json", model.json)),
  ];
}

function cellEvidence(cell) {
  const measured = cell.max_abs_error != null;
  const tolerance = cell.tolerance == null ? "" : `, where ${figure(cell.tolerance)} is allowed`;
  return h(
    "div.pair",
    h(
      "section",
      facts([
        ["Writer", link("versions", { id: cell.writer }, cell.writer)],
        ["Saved as", cell.format && `${cell.format}, by ${cell.route}`],
        ["Reader", cell.reader && [link("versions", { id: cell.reader }, cell.reader), `, by ${cell.loader}`]],
        ["Largest error", measured && figure(cell.max_abs_error) + tolerance],
        ["First failing call", cell.call && String(cell.call)],
        ["Diagnosis", cell.diagnosis],
        ["Repeated", REPEATS.get(cell.repeat)],
        ["Time", cell.seconds && `${figure(cell.seconds)} s${cell.cached ? ", in the earlier run that it is cached from" : ""}`],
      ]),
      cell.message && codeBlock("Message", cell.message),
      measured && cell.tolerance > 0 && toleranceGauge(cell.max_abs_error, cell.tolerance),
    ),
    h("section", modelBlock(cell.case), cell.sample && samplePlot(cell.sample)),
  );
}

function cellView(params) {
  const [index] = selectCells(cellParams(params));
  if (index === undefined) return missing("This run has no such cell.");
  const cell = cellAt(index);
  const finding = findings.get(cell.finding);
  const { writer, format, reader } = cellParams(cell);
  return [
    h("p.tags", verdictBadge(cell.verdict), cell.expected && h("span.tag", "expected"), cell.cached && h("span.tag", "cached")),
    h("h1", journey(cell), cell.format && h("span.muted", ` · ${cell.format}`)),
    NO_EVIDENCE.has(cell.verdict) && h("p.lead", NO_EVIDENCE.get(cell.verdict)),
    finding && h("p.lead", "Finding: ", findingLink(finding)),
    cellEvidence(cell),
    wayCode(cell),
    h(
      "p.links",
      link("cells", { case: cell.case }, "All cells of this case"),
      link("cells", { writer, format, reader }, "All cells of this square"),
    ),
  ];
}

const missing = (text) => [h("h1", "Not found"), nothing(text, " ", link("ways", {}, "Go to the start"))];
