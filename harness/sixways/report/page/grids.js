// A grid of writers by readers for each format.

const LEGEND = [
  ["match", "all match"],
  ["mixed", "some errors"],
  ["error", "only errors"],
  ["wrong", "some wrong numbers"],
  ["none", "no evidence"],
];
const ARROWS = new Map([
  ["ArrowLeft", [0, -1]],
  ["ArrowRight", [0, 1]],
  ["ArrowUp", [-1, 0]],
  ["ArrowDown", [1, 0]],
]);

function squareKind({ match, wrong, error }) {
  if (wrong) return "wrong";
  if (error) return match ? "mixed" : "error";
  return match ? "match" : "none";
}

function square(cells, filters) {
  if (!cells) return h("td");
  const counts = tally(cells);
  const kind = squareKind(counts);
  const outcome =
    tallyPhrases(counts)
      .map(([, text]) => text)
      .join(", ") || "no evidence";
  const title = `${filters.writer} → ${filters.reader || "export"}: ${outcome}`;
  const share = counts.match < counts.judged && `${percent(1 - counts.match / counts.judged)}%`;
  // A share says nothing where only one verdict is shown.
  const amount = filters.verdict || !filters.reader ? cells.length : share;
  const id = `square-${encodeURIComponent(keyOf(filters.format, filters.writer, filters.reader))}`;
  const attributes = { id, href: href("cells", filters), title, "aria-label": title, tabindex: -1 };
  return h("td", h(`a.square.${kind}`, attributes, sign(kind), amount));
}

function moveInGrid(event) {
  const step = ARROWS.get(event.key);
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  const from = event.target.closest("td");
  let [row, column] = [from.parentElement.rowIndex, from.cellIndex];
  let place;
  do {
    [row, column] = [row + step[0], column + step[1]];
    place = event.currentTarget.rows[row]?.cells[column];
  } while (place && !place.querySelector("a"));
  // In a sparse grid a column may end early, and the rows beyond must still be in reach.
  const nextRow = step[0] && event.currentTarget.rows[from.parentElement.rowIndex + step[0]];
  (place ?? (nextRow || null))?.querySelector("a")?.focus();
}

// A grid is one stop of the Tab key: the square that last had the focus.
function keepTabStop(event) {
  event.currentTarget.querySelector('[tabindex="0"]').tabIndex = -1;
  event.target.tabIndex = 0;
}

function grid(format, cells, filters) {
  const rows = groupCells(cells, "writer");
  const used = groupCells(cells, "reader");
  const across = [null, ...readers].filter((reader) => used.has(reader));
  const row = (writer) => {
    const squares = groupCells(rows.get(writer), "reader");
    const draw = (reader) => square(squares.get(reader), { ...filters, format, writer, reader: reader ?? "" });
    return h("tr", h("th", { scope: "row" }, writer), across.map(draw));
  };
  const header = (reader) => h("th", { scope: "col" }, h(reader === null ? "em" : "span", reader ?? "failed exports"));
  const body = h(
    "table.grid",
    { "aria-label": format, keydown: moveInGrid, focusin: keepTabStop },
    h("thead", h("tr", h("td.corner", "reader →", h("br"), "writer ↓"), across.map(header))),
    h("tbody", writers.filter((writer) => rows.has(writer)).map(row)),
  );
  body.querySelector("a").tabIndex = 0;
  // A guess at its size lets the browser put off the layout of a grid that is out of sight.
  const style = `contain-intrinsic-size: auto ${110 + 50 * across.length}px auto ${140 + 28 * rows.size}px`;
  return h("section.card", { style }, h("h2", formatName(format)), tallyLine(tally(cells)), h("div.scroll", body));
}

function gridsView({ family, layer, language, verdict, format }) {
  const filters = { family, layer, language, verdict };
  const byFormat = groupCells(selectCells({ ...filters, format }), "format");
  const shown = formats.filter((each) => byFormat.has(each));
  const formatless = byFormat.get(null)?.length;
  const meaning = verdict ? "the number of its cells" : "the share of its cells that fail";
  return [
    heading("Grids", `A square shows ${meaning}, and opens them. Arrow keys move within a grid.`),
    h("div.filters", picker("Format", "format", formats, format, { any: "all" }), cellPickers(filters)),
    h(
      "p.legend",
      LEGEND.map(([kind, text]) => badge(kind, text)),
      h("span.muted", "· no cell"),
    ),
    shown.length
      ? h(
          "div.grids",
          shown.map((each) => grid(each, byFormat.get(each), filters)),
        )
      : nothing("No square fits."),
    formatless &&
      h(
        "p.note",
        "In no grid, since nothing was saved: ",
        link("cells", { ...filters, format: "" }, count(formatless, "cell")),
      ),
  ];
}
