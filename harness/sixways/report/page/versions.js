// Exactly what ran.

const statusBadge = ({ status }) => badge(status === "ready" ? "match" : "none", status);
const packageList = ({ versions }) =>
  h(
    "span.packages",
    versions.map(([name, version]) => h("span", h("span.muted", name), " ", version)),
  );

function runtimeView(runtime) {
  if (!runtime) return missing("This run has no such runtime.");
  return [
    h("p.tags", statusBadge(runtime)),
    h("h1", runtime.id),
    facts([
      ["Language", runtime.language],
      ["Backend", runtime.backend],
      ["Recipe", runtime.recipe],
      ["Image", runtime.image],
      ["Python", runtime.python],
      ["Versions", runtime.versions.length > 0 && packageList(runtime)],
    ]),
    runtime.problem && codeBlock("Problem", runtime.problem),
    runtime.requirements.length > 0 && codeBlock("Pinned requirements", runtime.requirements.join("\n")),
    h(
      "p.links",
      link("cells", { writer: runtime.id }, "Cells that it wrote"),
      link("cells", { reader: runtime.id }, "Cells that it read"),
    ),
  ];
}

function versionsView({ id }) {
  if (id != null) return runtimeView(runtimes.get(id));
  const row = (runtime) =>
    h(
      "li",
      h(
        "span",
        link("versions", { id: runtime.id }, runtime.id),
        h("span.detail", `${runtime.language}, ${runtime.backend}`),
      ),
      h("span", runtime.problem && h("span.problem", prose(runtime.problem)), packageList(runtime)),
      h("span.amount", statusBadge(runtime)),
    );
  return [
    heading("Versions", "As each running worker reported them. A runtime's page has the pins of its lock."),
    runtimes.size ? h("ul.runtimes.card", run.runtimes.map(row)) : nothing("No runtime took part."),
  ];
}
