// The address holds all state, as #view?name=value.

function address() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return { view: view || "ways", params: Object.fromEntries(new URLSearchParams(query)) };
}

function href(view, params = {}) {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value != null)).toString();
  return `#${view}${query && "?"}${query}`;
}

const link = (view, params, ...children) => h("a", { href: href(view, params) }, children);

function hrefWith(changes) {
  const { view, params } = address();
  return href(view, { ...params, page: null, ...changes });
}

// For changes too small to be a step of the back button.
const amendAddress = (changes) => history.replaceState(history.state, "", hrefWith(changes));

// By key and not by index, so that a link never shows another cell of a later run.
const cellParams = (cell) => Object.fromEntries(CELL_KEY.map((field) => [field, cell[field] ?? ""]));

// Whatever the path holds, the link stays a relative one.
const fileHref = (path) => `./${path.split("/").map(encodeURIComponent).join("/")}`;
