// What a reader must know before trusting the rest.

const STATUS_MEANINGS = [
  ["broken", "Broken runtime", "Our environment failed, which is no incompatibility"],
  ["unusable", "Unusable runtime", "It installs but cannot run"],
  ["skipped", "Skipped runtime", "It did not run here"],
];

function banners() {
  const banner = (title, ...text) => h("div.banner", h("strong", title), " ", text);
  const fresh = run.findings.filter((finding) => finding.new_cells > 0).length;
  const brokenCells = selectCells({ verdict: "broken-runtime" }).length;
  const statuses = STATUS_MEANINGS.map(([status, title, meaning]) => {
    const ids = run.runtimes.filter((runtime) => runtime.status === status).map((runtime) => runtime.id);
    const links = ids.map((id, index) => [index > 0 && ", ", link("versions", { id }, id)]);
    return ids.length > 0 && banner(`${title}${ids.length > 1 ? "s" : ""}.`, `${meaning}: `, links);
  });
  return [
    run.partial && banner("Partial run.", "It was interrupted, so cells are missing."),
    run.shard.count > 1 &&
      banner(`Shard ${run.shard.index} of ${run.shard.count}.`, "The other shards hold the rest of the plan."),
    fresh > 0 &&
      banner(`${count(fresh, "new finding")}.`, link("findings", { state: "new" }, "See what no expectation covers")),
    run.stale.length > 0 &&
      h(
        "details.banner",
        h(
          "summary",
          h("strong", `${count(run.stale.length, "stale expectation")}.`),
          " What was expected to fail no longer does.",
        ),
        shortList(run.stale, prose),
      ),
    statuses,
    brokenCells > 0 &&
      banner(
        "No verdict.",
        "A runtime broke in ",
        link("cells", { verdict: "broken-runtime" }, count(brokenCells, "cell")),
        ".",
      ),
  ];
}
