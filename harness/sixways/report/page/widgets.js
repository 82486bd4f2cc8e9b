// Pieces that several views share. Each state has a sign or a pattern as well as a colour.

const SIGNS = { match: "✓", wrong: "≠", error: "✕", mixed: "◐", none: "○" };
const sign = (kind) => h(`span.sign.${kind}`, { "aria-hidden": "true" }, SIGNS[kind]);
const badge = (kind, text) => h(`span.badge.${kind}`, sign(kind), text);
const verdictBadge = (verdict) => badge(kindOf(verdict), verdict);
const nothing = (...children) => h("p.nothing", children);
const heading = (title, ...lead) => [h("h1", title), lead.length > 0 && h("p.lead", lead)];

function bar(shares) {
  const parts = ["match", "wrong", "error"].filter((kind) => shares[kind] > 0);
  const whole = sum(parts.map((kind) => shares[kind]));
  const part = (kind) => h(`span.${kind}`, { style: `flex-grow:${(100 * shares[kind]) / whole}` });
  return h("span.bar", { "aria-hidden": "true" }, parts.map(part));
}

function tallyPhrases({ match, wrong, error }) {
  const phrases = [
    match > 0 && ["match", `${number(match)} match`],
    wrong > 0 && ["wrong", `${number(wrong)} wrong`],
    error > 0 && ["error", count(error, "error")],
  ];
  return phrases.filter(Boolean);
}

const tallyLine = (counts, ...more) =>
  h(
    "span.tally",
    tallyPhrases(counts).map(([kind, text]) => h("span", sign(kind), text)),
    more,
  );

function codeBlock(title, code) {
  const text = h("pre", code);
  const button = h("button", { type: "button", "aria-label": `Copy: ${title}`, click: copy }, "Copy");
  async function copy() {
    try {
      await navigator.clipboard.writeText(code);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(text); // a page served over plain HTTP has no clipboard
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }
  return h("figure.code", h("figcaption", h("span", title), button), text);
}

// Options are values or [value, text]. With `any`, the first option is no choice.
function picker(label, name, options, chosen, { any, keep } = {}) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  if (chosen != null && !pairs.some(([value]) => value === chosen)) pairs.push([chosen, `${chosen} (not in this run)`]);
  const change = (event) => (location.hash = hrefWith({ ...keep, [name]: event.target.value || null }));
  const menu = h(
    "select",
    { id: `pick-${name}`, change },
    any && h("option", { value: "" }, any),
    pairs.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
  return h("div.picker", h("label", { for: menu.id }, label), menu);
}

const distinct = (values) => [...new Set(values)].sort(natural);
const families = distinct(run.cases.map((each) => each.family));
const layers = distinct(run.cases.flatMap((each) => each.layers));
const CELL_PICKERS = [
  ["Family", "family", families],
  ["Layer", "layer", layers],
  ["Reader's language", "language", distinct(readers.map((id) => runtimes.get(id)?.language).filter(Boolean))],
  ["Verdict", "verdict", [["failing", "any failure"], ...distinct(valuesOf("verdict"))]],
];
const cellPickers = (params) =>
  CELL_PICKERS.map(([label, name, options]) => picker(label, name, options, params[name], { any: "all" }));

const PAGE_SIZE = 50;

function paged(items, params, draw) {
  const last = Math.max(1, Math.ceil(items.length / PAGE_SIZE));
  const page = Math.min(last, Math.max(1, parseInt(params.page, 10) || 1));
  const start = (page - 1) * PAGE_SIZE;
  const shown = items.slice(start, start + PAGE_SIZE);
  const step = (text, to) =>
    to >= 1 && to <= last ? h("a", { id: `page-${text}`, href: hrefWith({ page: to }) }, text) : h("span.muted", text);
  const place = h("span", `${number(start + 1)}–${number(start + shown.length)} of ${number(items.length)}`);
  const pager = h("nav.pager", { "aria-label": "Pages" }, step("Previous", page - 1), place, step("Next", page + 1));
  return [draw(shown), last > 1 && pager];
}

// The first few items, and a button for the next ones.
function shortList(items, draw, first = 6, selector = "ul.plain") {
  const list = h(selector);
  const more = h("button.more", { type: "button", click: () => extend(PAGE_SIZE).focus() });
  function extend(size) {
    const start = list.children.length;
    const added = items.slice(start, start + size).map((item) => h("li", { tabindex: -1 }, draw(item)));
    list.append(...added);
    const left = items.length - list.children.length;
    more.textContent = `Show more (${number(left)} left)`;
    more.hidden = !left;
    return added[0];
  }
  extend(first);
  return [list, more];
}

function table(headers, rows) {
  const head = h(
    "thead",
    h(
      "tr",
      headers.map((header) => h("th", { scope: "col" }, header)),
    ),
  );
  const body = h(
    "tbody",
    rows.map((row) =>
      h(
        "tr",
        row.map((content) => h("td", [content])),
      ),
    ),
  );
  return h("div.scroll", h("table.rows", head, body));
}

const facts = (pairs) =>
  h(
    "dl.facts",
    pairs.filter(([, value]) => value).map(([name, value]) => [h("dt", name), h("dd", [value])]),
  );
