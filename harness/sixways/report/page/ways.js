// The first screen: which way should I save?

const FORMAT_NAMES = new Map([
  ["checkpoint", "Checkpoint"],
  ["metagraph", "MetaGraph and checkpoint"],
  ["graphdef", "Frozen graph"],
  ["graphdef-text", "Frozen graph as text"],
  ["savedmodel", "SavedModel"],
  ["keras-h5", "Keras H5 file"],
  ["keras-zip", "Keras .keras file"],
  ["keras-weights", "Keras weights"],
  ["arrays", "Named arrays"],
  ["tensorproto", "TensorProto"],
  ["tflite", "TFLite"],
  ["onnx", "ONNX"],
]);
const formatName = (format) => FORMAT_NAMES.get(format) ?? format;
const wayId = (way) => [way.format, way.route, way.loader].join("/");
const FEW_CASES = 10;

function standing({ counts, exported }) {
  if (counts.wrong) return badge("wrong", counts.match ? "Some wrong numbers" : "Wrong numbers");
  if (!counts.match) return badge("error", exported ? "Always failed" : "Never exported");
  if (counts.error || exported < 1) return badge("mixed", "Some errors");
  return badge("match", counts.match < FEW_CASES ? "Matched, few cases" : "Always matched");
}

function wayFindings(way, filters) {
  const hits = groupCells([...way.reads, ...way.failedExports], "finding");
  const found = run.findings.filter((finding) => hits.has(finding.id));
  const draw = (finding) => [
    sign(RANKS.get(finding.rank).kind),
    h("span", findingLink(finding), " ", h("span.muted", count(hits.get(finding.id).length, "case"))),
  ];
  const { format, route, loader } = way;
  const cells = (changes, text) => link("cells", { ...filters, format, route, ...changes }, text);
  return [
    found.length > 0 && [h("h3", "What went wrong"), shortList(found, draw, 4, "ul.hits")],
    h(
      "p.links",
      way.reads.length > 0 && cells({ loader }, `See ${count(way.reads.length, "cell")}`),
      way.failedExports.length > 0 && cells({ reader: "" }, `See ${count(way.failedExports.length, "failed export")}`),
    ),
  ];
}

function wayCode({ writer, format, route, reader, loader }) {
  const save = saveCode.get(keyOf(writer, format, route));
  const load = loadCode.get(keyOf(reader, format, loader));
  return h("div.pair", save && codeBlock(`Save on ${writer}`, save), load && codeBlock(`Load on ${reader}`, load));
}

function wayRow(way, place, filters, open) {
  const { counts, exported, failedExports } = way;
  const read = exported / (counts.judged || 1);
  const shares = { match: counts.match * read, wrong: counts.wrong * read, error: counts.error * read + 1 - exported };
  const exports = `${number(failedExports.length)} of ${count(way.exports, "export")} failed`;
  const summary = h(
    "summary",
    { click: () => amendAddress({ writer: filters.writer, reader: filters.reader, way: row.open ? "" : wayId(way) }) },
    h("span.place", place),
    h(
      "span.name",
      h("strong", formatName(way.format)),
      h("span.how", method(way)),
      NEEDS_MODEL_CODE.has(way.format) && h("span.tag", "needs the model's code"),
    ),
    h("span.standing", standing(way)),
    h("span.evidence", bar(shares), tallyLine(counts, failedExports.length > 0 && h("span", sign("error"), exports))),
    h("span.score", h("span.unseen", "score "), percent(way.score)),
  );
  const body = h("div.body", wayCode({ ...filters, ...way }), wayFindings(way, filters));
  const row = h("details.way", { open }, summary, body);
  return row;
}

function answer([best, ...rest], { writer, reader }) {
  if (!best.score) return h("p.answer", h("strong", "No way worked in this run"), ` from ${writer} to ${reader}.`);
  const { match, wrong, judged } = best.counts;
  const tied = rest.filter((way) => way.score === best.score).length;
  return h(
    "p.answer",
    "Best on the evidence: ",
    h("strong", formatName(best.format)),
    `, where ${number(match)} of ${count(judged, "model")} gave the same numbers`,
    best.failedExports.length > 0 && `, and ${percent(1 - best.exported)}% of exports failed`,
    ".",
    wrong > 0 && h("strong", ` ${number(wrong)} gave wrong numbers with no error, so check your own model.`),
    tied > 0 && ` ${count(tied, "other way")} did equally well.`,
    judged < FEW_CASES && " That is too few cases to rely on.",
  );
}

function noEvidence({ writer, reader, family, layer }) {
  const cells = selectCells({ writer, family, layer }).filter(isEvidence);
  const others = inOrderOf(readers, [...groupCells(cells, "reader").keys()].filter(Boolean));
  return [
    nothing(`This run has no evidence on ${family || layer ? "such " : ""}models that go from ${writer} to ${reader}.`),
    others.length > 0 &&
      h(
        "p.links",
        "It has some for:",
        others.map((other) => link("ways", { writer, reader: other, family, layer }, other)),
      ),
  ];
}

function ranking(filters) {
  const all = rankWays(filters);
  const ways = all.filter((way) => way.tested);
  if (!ways.length) return noEvidence(filters);
  const untested = all.filter((way) => !way.tested).map((way) => `${way.format} by ${way.route}`);
  const titles = ["", "Format, route → loader", "Outcome", "Evidence", "Score"].map((title) => h("span", title));
  const opened = address().params.way ?? (ways[0].score > 0 && wayId(ways[0]));
  const place = (way) => 1 + ways.findIndex((other) => other.score === way.score);
  return [
    answer(ways, filters),
    h(
      "div.ways.card",
      h("div.titles", { "aria-hidden": "true" }, titles),
      ways.map((way) => wayRow(way, place(way), filters, wayId(way) === opened)),
    ),
    untested.length > 0 && h("p.note", `No evidence with this reader: ${untested.join("; ")}.`),
    h(
      "p.note",
      "The score is a cautious estimate of how many models in 100 arrive intact: ",
      "the share of exports that worked, times the lower 95% bound on the share of loads that matched, ",
      `with a wrong result counted as ${WRONG_WEIGHT} errors. Few cases give a low score. `,
      "Cases are drawn to reach odd corners, so a common model may do better.",
    ),
  ];
}

function versionLine(id) {
  const versions = runtimes.get(id)?.versions ?? [];
  const main = versions.filter(([name]) => /^(tensorflow|keras$|tflite|ai_edge|onnxruntime|python$|go$)/.test(name));
  return h("p.note", main.map((pair) => pair.join(" ")).join(" · "));
}

function waysView(params) {
  const title = h("h1", "Which way should I save?");
  if (!writers.length) return [title, nothing("This run has no cells, so it has no evidence.")];
  const { writer, reader } = richestPair({ writer: params.writer, reader: params.reader });
  if (reader == null) return [title, nothing("No reader ran, so there is no evidence. ", link("cells", {}, "See why"))];
  const { family, layer } = params;
  const keep = { writer, reader, way: null };
  return [
    title,
    h(
      "div.question",
      h("div", picker("I train on", "writer", writers, writer, { keep }), versionLine(writer)),
      h("div", picker("and serve on", "reader", readers, reader, { keep }), versionLine(reader)),
      picker("Model family", "family", families, family, { keep, any: "any" }),
      picker("With the layer", "layer", layers, layer, { keep, any: "any" }),
    ),
    ranking({ writer, reader, family, layer }),
    run.findings.length > 0 && [
      h("h2", "The worst findings of the whole run"),
      findingList(run.findings.slice(0, 5)),
      h("p.links", link("findings", {}, `See ${count(run.findings.length, "finding")}`)),
    ],
  ];
}
