// Elements and wording. Text reaches the page only as text nodes and attribute values, never as markup.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function fill(element, children) {
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (typeof value === "function") element.addEventListener(name, value);
      else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
    }
  }
  element.append(...present(children));
  return element;
}

// h("p.note", {title: "optional attributes", click: listener}, ...children)
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  return fill(element, children);
}

const svg = (tag, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), children);

const GROUPED = new Intl.NumberFormat("en");
const number = (value) => GROUPED.format(value);
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const natural = new Intl.Collator("en", { numeric: true }).compare;
const when = (time) => time.replace(/^(\d{4}-\d\d-\d\d)T(\d\d:\d\d)[:.\d]*(Z|\+00:00)$/, "$1 $2 UTC");

// Only none is 0 and only all is 100.
const percent = (share) => (share <= 0 ? 0 : share >= 1 ? 100 : Math.min(99, Math.max(1, Math.round(share * 100))));

function figure(value) {
  if (value === null) return "not finite";
  const size = Math.abs(value);
  return size && (size < 1e-3 || size >= 1e5) ? value.toExponential(2) : String(Number(value.toPrecision(3)));
}

// Causes are written with `code` in backticks.
const prose = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));

function entry(map, key, create) {
  if (!map.has(key)) map.set(key, create());
  return map.get(key);
}
