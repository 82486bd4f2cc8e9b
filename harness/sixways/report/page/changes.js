// How this run differs from the last, and the trend.

const CHANGE_GROUPS = [
  ["regressions", "error", "Regressions", "Fail now, where the earlier run shows that they worked."],
  ["discoveries", "mixed", "Discoveries", "Fail now, where the earlier run did not look."],
  ["fixes", "match", "Fixes", "Failed then, where this run shows that they work."],
  ["unchecked", "none", "Not checked", "Failed then, where this run did not look."],
];

function changeItem({ finding, title, detail }) {
  const name = findings.has(finding) ? link("finding", { id: finding }, prose(title)) : prose(title);
  return [name, h("span.detail", prose(detail))];
}

function changeGroups(changes) {
  const groups = CHANGE_GROUPS.filter(([field]) => changes[field].length).map(([field, kind, title, meaning]) =>
    h(
      "section.card.group",
      h("h2", sign(kind), `${title} (${changes[field].length})`),
      h("span.muted", meaning),
      shortList(changes[field], changeItem),
    ),
  );
  return [
    groups.length ? groups : nothing("No finding came or went."),
    changes.versions.length > 0 &&
      h("section.card.group", h("h2", "Changed versions"), shortList(changes.versions, prose)),
  ];
}

function nightTable(nights) {
  const row = (night) => [when(night.started), night.seed, ...[night.cells, night.failing, night.findings].map(number)];
  return h("div.card", table(["Started", "Seed", "Cells", "Failing", "Findings"], nights.map(row)));
}

function trend(nights) {
  return [
    h(
      "div.pair",
      trendPlot("Failing cells", nights, (night) => (100 * night.failing) / (night.cells || 1), "%"),
      trendPlot("Findings", nights, (night) => night.findings, ""),
    ),
    h("p.note", "Runs with different seeds draw different cases, so small moves are noise."),
  ];
}

function changesView(params) {
  const failing = totals.wrong + totals.error;
  const now = { started: run.started, seed: run.seed, cells: cellCount, failing, findings: findings.size };
  const nights = [...run.history, now];
  return [
    heading(
      "Changes",
      run.changes ? `Since the run of ${when(run.changes.since)}.` : "This run was not compared with an earlier one.",
    ),
    run.history.length > 0 && trend(nights),
    run.changes && changeGroups(run.changes),
    run.history.length > 0 && [h("h2", "Runs"), paged(nights.slice().reverse(), params, nightTable)],
  ];
}
