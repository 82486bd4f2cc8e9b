const { results, formats } = JSON.parse(document.getElementById("data").textContent);

// Children that are strings become text nodes, so no message is ever read as markup.
function h(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat());
  return element;
}

function describe(cell) {
  const numbers = cell.max_abs_error == null ? "" : `Largest error ${cell.max_abs_error}; allowed ${cell.tolerance}.`;
  return h("details", {},
    h("summary", {}, [cell.verdict, cell.case, cell.route, cell.loader].filter(Boolean).join(" · ")),
    h("pre", {}, [cell.message, numbers, JSON.stringify(results.cases[cell.case])].filter(Boolean).join("\n\n")));
}

function square(cells, title) {
  if (!cells.length) return h("td", {});
  const matches = cells.filter((cell) => cell.verdict === "match");
  const [className, mark] = matches.length === cells.length ? ["good", "✓"] : matches.length ? ["mixed", "◐"] : ["bad", "✗"];
  const onclick = () => {
    const ordered = [...cells.filter((cell) => cell.verdict !== "match"), ...matches];
    document.getElementById("detail").replaceChildren(h("h2", {}, title), ...ordered.map(describe));
    document.querySelector("dialog").showModal();
  };
  return h("td", {}, h("button", { className, onclick, title }, `${mark} ${matches.length}/${cells.length}`));
}

function grid(format) {
  const cells = results.cells.filter((cell) => cell.format === format);
  if (!cells.length) return [];
  const used = (role, ids) => ids.filter((id) => cells.some((cell) => cell[role] === id));
  const ids = Object.keys(results.runtimes);
  const readers = used("reader", [...ids, null]);
  const label = (reader) => reader ?? "not exported";
  const row = (writer) => h("tr", {}, h("th", {}, writer), readers.map((reader) =>
    square(cells.filter((cell) => cell.writer === writer && cell.reader === reader), `${writer} → ${label(reader)}`)));
  return h("section", {}, h("h2", {}, format ?? "no reference"), h("table", {},
    h("tr", {}, h("th", {}, "writer ↓ reader →"), readers.map((reader) => h("th", {}, label(reader)))),
    used("writer", ids).map(row)));
}

document.querySelector("main").append(
  h("p", {}, `${results.cells.length} cells, ${results.started}.`, results.partial ? " Interrupted: partial." : ""),
  ...[...formats, null].flatMap(grid),
  h("h2", {}, "Runtimes"),
  ...Object.entries(results.runtimes).map(([id, runtime]) => h("p", {}, h("b", {}, id), ` ${runtime.status}: `,
    runtime.problem || Object.entries(runtime.versions).map((pair) => pair.join(" ")).join(", "))));
