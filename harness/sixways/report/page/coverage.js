// What the run looked at, and what it did not.

function coverageGroup([group, features]) {
  const covered = features.filter(([, cases]) => cases > 0);
  const missed = features.filter(([, cases]) => cases === 0);
  const part = (title, items, draw, open) =>
    items.length > 0 &&
    h(
      "details",
      { open },
      h("summary", `${title} (${number(items.length)})`),
      shortList(items, draw, 24, "ul.features"),
    );
  return h(
    "section.card.group",
    h("h2", group),
    h("meter", { max: features.length, value: covered.length, "aria-label": `Covered in ${group}` }),
    h("span.muted", `${number(covered.length)} of ${count(features.length, "feature")}`),
    part("Not covered", missed, ([name]) => name, true),
    part("Covered", covered, ([name, cases]) => [name, " ", h("span.muted", number(cases))], false),
  );
}

function formatTable() {
  const planned = new Map(run.not_run);
  const byFormat = groupCells(allCells, "format");
  const rows = inOrderOf(run.formats, [...new Set([...formats, ...planned.keys()])]).map((format) => {
    const cells = byFormat.get(format) ?? [];
    const counts = tally(cells);
    const outcome = h("span.evidence", bar(counts), tallyLine(counts));
    return [link("grids", { format }, format), number(cells.length), number(planned.get(format) ?? 0), outcome];
  });
  return rows.length > 0 && h("div.card", table(["Format", "Cells run", "Planned, not run", "Outcome"], rows));
}

function coverageView() {
  return [
    heading("Coverage", "A feature is covered when a case with it gave a verdict. Its number counts those cases."),
    run.coverage.length ? run.coverage.map(coverageGroup) : nothing("This run recorded no coverage of features."),
    h("h2", "Cells by format"),
    formatTable() || nothing("No cells were planned."),
  ];
}
