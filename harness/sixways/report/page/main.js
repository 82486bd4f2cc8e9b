// Shows the view that the address names.

const VIEWS = new Map([
  ["ways", { draw: waysView, title: "Which way?" }],
  ["findings", { draw: findingsView, title: "Findings", amount: findings.size }],
  ["finding", { draw: findingView, tab: "findings" }],
  ["grids", { draw: gridsView, title: "Grids" }],
  ["cells", { draw: cellsView, title: "Cells" }],
  ["cell", { draw: cellView, tab: "cells" }],
  ["coverage", { draw: coverageView, title: "Coverage" }],
  ["versions", { draw: versionsView, title: "Versions" }],
  ["changes", { draw: changesView, title: (run.changes || run.history.length > 0) && "Changes" }],
]);
const main = document.getElementById("view");
const lastFocus = new Map(); // by address, so that the back button returns to the square that was opened

function drawTabs(current) {
  const tab = ([view, { title, amount }]) =>
    title &&
    h(
      "a",
      { href: href(view), "aria-current": view === current && "page" },
      title,
      amount > 0 && h("span.muted", number(amount)),
    );
  document.getElementById("tabs").replaceChildren(...present([...VIEWS].map(tab)));
}

function render() {
  const { view, params } = address();
  const { draw, tab } = VIEWS.get(view) ?? { draw: () => missing("This page has no such view.") };
  drawTabs(tab ?? view);
  main.replaceChildren(...present([draw(params)]));
  document.title = `${main.querySelector("h1").textContent} · sixways`;
}

function navigate(event) {
  const focused = document.activeElement.id;
  const control = /^(pick|page)-/.test(focused) && focused;
  lastFocus.set(event.oldURL, focused);
  const revisit = history.state?.seen;
  history.replaceState({ seen: true }, "");
  render();
  const kept = document.getElementById(control || (revisit && lastFocus.get(event.newURL)) || main.id);
  (kept ?? main).focus({ preventScroll: true });
  // The browser restores the place in a view that was seen before, and a picker stays where it is.
  if (!revisit && !kept?.matches("select")) scrollTo(0, 0);
}

document.getElementById("started").textContent = when(run.started);
document.getElementById("banners").append(...present(banners()));
document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("hashchange", navigate);
history.replaceState({ seen: true }, "");
render();
