// Which way should a model go from one writer to one reader?

const WRONG_WEIGHT = 4; // an error is seen at once; wrong numbers reach production
const CONFIDENCE_Z = 1.96;
const HOLDS_NO_MODEL = "tensorproto";
const NEEDS_MODEL_CODE = new Set(["checkpoint", "keras-weights", "arrays"]);
// Among ways with equal evidence, the one that people would reach for comes first.
const USUAL_FIRST = ["savedmodel", "model.export", "tf.saved_model.load", "keras-zip", "tflite", "onnx", "keras-h5"];
const usualness = (name) => (USUAL_FIRST.includes(name) ? USUAL_FIRST.length - USUAL_FIRST.indexOf(name) : 0);

// The lower end of Wilson's interval, so that many matches beat one lucky match.
function lowerBound(successes, trials) {
  if (!successes) return 0;
  const square = CONFIDENCE_Z ** 2;
  const spread = CONFIDENCE_Z * Math.sqrt((successes * (trials - successes)) / trials + square / 4);
  return (successes + square / 2 - spread) / (trials + square);
}

const isEvidence = (index) => kindAt(index) !== "none" && at("format", index) !== HOLDS_NO_MODEL;
const formatsByReader = new Map(
  [...groupCells(allCells, "reader")].map(([reader, cells]) => [reader, groupCells(cells, "format")]),
);

// A short run gives each export to only some readers. So failed exports count as a share of all the route's exports:
// added to one reader's few cells, they would outweigh them.
function waysOfRoute(format, route, cells, reader) {
  const byReader = groupCells(cells, "reader");
  const failedExports = byReader.get(null) ?? [];
  const exports = groupCells(cells, "case").size;
  const exported = 1 - failedExports.length / exports;
  const byLoader = groupCells(byReader.get(reader) ?? [], "loader");
  if (!byLoader.size) byLoader.set(null, []);
  return [...byLoader].map(([loader, reads]) => {
    const counts = tally(reads);
    const score = exported * lowerBound(counts.match, counts.match + counts.error + WRONG_WEIGHT * counts.wrong);
    const tested = reads.length > 0 || exported === 0;
    return { format, route, loader, reads, counts, exports, failedExports, exported, score, tested };
  });
}

function rankWays({ writer, reader, family, layer }) {
  const ways = [];
  for (const [format, cells] of groupCells(selectCells({ writer, family, layer }).filter(isEvidence), "format")) {
    if (!formatsByReader.get(reader)?.has(format)) continue; // a failed export matters only to readers of its format
    for (const [route, routeCells] of groupCells(cells, "route")) {
      ways.push(...waysOfRoute(format, route, routeCells, reader));
    }
  }
  const wrongShare = (way) => way.counts.wrong / (way.counts.judged || 1);
  return ways.sort(
    (a, b) =>
      b.score - a.score ||
      wrongShare(a) - wrongShare(b) ||
      NEEDS_MODEL_CODE.has(a.format) - NEEDS_MODEL_CODE.has(b.format) ||
      usualness(b.format) - usualness(a.format) ||
      usualness(b.route) - usualness(a.route) ||
      usualness(b.loader) - usualness(a.loader),
  );
}

// The pair with much evidence on many formats. Two runtimes say more than one that reads its own files.
function richestPair(filters) {
  let best = { writer: filters.writer ?? writers[0], reader: filters.reader ?? readers[0], worth: 0 };
  for (const [writer, written] of groupCells(selectCells(filters).filter(isEvidence), "writer")) {
    for (const [reader, read] of groupCells(written, "reader")) {
      if (reader === null) continue;
      const byFormat = [...groupCells(read, "format").values()].map(tally);
      const evidence = sum(byFormat.map((counts) => Math.log1p(counts.match + counts.judged / 4)));
      const worth = writer === reader ? evidence / 4 : evidence;
      if (worth > best.worth) best = { writer, reader, worth };
    }
  }
  return best;
}
