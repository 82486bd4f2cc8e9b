// Findings: the cells that fail for one cause.

const RANKS = new Map([
  ["wrong-numbers", { kind: "wrong", text: "Wrong numbers" }],
  ["broken-promise", { kind: "error", text: "Broken promise" }],
  ["not-promised", { kind: "none", text: "Not promised" }],
]);
const rankBadge = ({ rank }) => badge(RANKS.get(rank).kind, RANKS.get(rank).text);
const newTag = (finding) => finding.new_cells > 0 && h("span.tag.new", "new");
const findingLink = (finding) => link("finding", { id: finding.id }, prose(finding.title));

const cellsByFinding = groupCells(allCells, "finding");
const cellsOf = (finding) => cellsByFinding.get(finding.id) ?? [];
const reach = (finding, field, order) =>
  inOrderOf(order, [...groupCells(cellsOf(finding), field).keys()].filter(Boolean)).join(", ");

function findingList(shown) {
  const row = (finding) =>
    h(
      "li",
      h("span", rankBadge(finding)),
      h(
        "span",
        findingLink(finding),
        newTag(finding),
        h("span.detail", prose([reach(finding, "format", formats), finding.fault].filter(Boolean).join(" · "))),
      ),
      h("span.amount", count(finding.cells, "cell")),
    );
  return h("ul.findings.card", shown.map(row));
}

function matchingFindings(params) {
  const words = (params.text ?? "").toLowerCase().split(/\s+/);
  const inFormat = groupCells(selectCells({ format: params.format }), "finding");
  const shown = run.findings.filter((finding) => {
    const text = [finding.id, finding.title, finding.why, finding.fault, finding.example.message]
      .join(" ")
      .toLowerCase();
    return (
      (!params.rank || finding.rank === params.rank) &&
      (!params.format || inFormat.has(finding.id)) &&
      (!params.state || finding.new_cells > 0 === (params.state === "new")) &&
      words.every((word) => text.includes(word))
    );
  });
  return shown.length ? paged(shown, params, findingList) : nothing("No finding fits.");
}

function findingsView(params) {
  if (!run.findings.length) {
    const failing = totals.wrong + totals.error > 0;
    return [
      h("h1", "Findings"),
      nothing("This run has no findings. ", failing && link("cells", { verdict: "failing" }, "See its failing cells")),
    ];
  }
  const list = h("div", matchingFindings(params));
  function input(event) {
    amendAddress({ text: event.target.value || null });
    list.replaceChildren(...present([matchingFindings(address().params)]));
  }
  const search = h("input", { id: "search", type: "search", value: params.text, placeholder: "layer or error", input });
  return [
    heading("Findings", "Failing cells by cause: silent wrong numbers, then broken promises, then the rest."),
    h(
      "div.filters",
      h("div.picker", h("label", { for: "search" }, "Search"), search),
      picker(
        "Rank",
        "rank",
        [...RANKS].map(([rank, { text }]) => [rank, text]),
        params.rank,
        { any: "all" },
      ),
      picker("Format", "format", formats, params.format, { any: "all" }),
      picker("State", "state", ["new", "expected"], params.state, { any: "all" }),
    ),
    list,
  ];
}

function findingView(params) {
  const finding = findings.get(params.id);
  if (!finding) return missing("This run has no such finding.");
  const text = (value) => value && prose(value);
  const script = finding.reproduce && h("a", { href: fileHref(finding.reproduce) }, finding.reproduce);
  return [
    h(
      "p.tags",
      rankBadge(finding),
      newTag(finding),
      !finding.known && h("span.tag", "cause not catalogued"),
      h("span.how", finding.id),
    ),
    h("h1", prose(finding.title)),
    facts([
      ["Why", text(finding.why)],
      ["What to do", text(finding.advice)],
      ["Promise", text(finding.promise)],
      ["At fault", text(finding.fault)],
      ["Where it starts", finding.boundaries.length > 0 && shortList(finding.boundaries, prose)],
      ["Formats", reach(finding, "format", formats)],
      ["Writers", reach(finding, "writer", writers)],
      ["Readers", reach(finding, "reader", readers)],
      ["Expected because", text(finding.reason)],
      ["New", finding.new_cells > 0 && `${count(finding.new_cells, "cell")} that no expectation covers`],
      ["Standalone script", script],
    ]),
    finding.rerun && codeBlock("Run it again", finding.rerun),
    h("h2", finding.shrunk ? "The smallest case, after shrinking" : "The smallest case seen"),
    cellEvidence({ ...finding.example, case: finding.smallest_case }),
    h("h2", count(cellsOf(finding).length, "cell")),
    h("ul.cells.card", cellsOf(finding).slice(0, 8).map(cellRow)),
    h("p.links", link("cells", { finding: finding.id }, "List and filter all its cells")),
  ];
}
