// Small SVG charts.

const scale = (low, high, from, to) => (value) => from + ((value - low) / (high - low || 1)) * (to - from);
const line = (kind, x1, y1, x2, y2) => svg("line", { class: kind, x1, y1, x2, y2 });
const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);
const chart = (width, height, title, ...children) =>
  svg("svg", { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title }, children);

function samplePlot(sample) {
  const pairs = sample.expected.map((expected, index) => [expected, sample.actual[index] ?? null]);
  const finite = pairs.flat().filter((value) => value !== null);
  const [least, most] = finite.length ? [Math.min(...finite), Math.max(...finite)] : [0, 0];
  const margin = (most - least || Math.abs(most) || 1) * 0.08;
  const x = scale(least - margin, most + margin, 64, 350);
  const y = scale(least - margin, most + margin, 270, 24);
  const ticks = [...new Set([least, (least + most) / 2, most])].map((value) => [
    line("rule", x(value), 24, x(value), 270),
    line("rule", 64, y(value), 350, y(value)),
    label(x(value), 285, "middle", figure(value)),
    label(58, y(value) + 4, "end", figure(value)),
  ]);
  const marks = pairs.map(([expected, actual]) => {
    if (expected === null) return null;
    if (actual === null) return svg("text", { class: "lost", x: x(expected), y: 20, "text-anchor": "middle" }, "✕");
    const point = svg("circle", { class: "point", cx: x(expected), cy: y(actual), r: 3.5 });
    return [line("gap", x(expected), y(expected), x(expected), y(actual)), point];
  });
  const axes = [label(207, 303, "middle", "expected"), label(58, 14, "end", "actual")];
  const lost = pairs.filter((pair) => pair.includes(null)).length;
  const exact = (value) => (value === null ? "not finite" : String(value));
  return h(
    "figure.plot",
    chart(360, 310, "Expected against actual", ticks, line("ideal", 64, 270, 350, 24), marks, axes),
    h(
      "figcaption",
      `${count(pairs.length, "element")} of output ${sample.output}. Equal values would lie on the dashed line.`,
      lost > 0 && ` Not finite (✕): ${lost}.`,
    ),
    h(
      "details",
      h("summary", "The numbers"),
      table(
        ["Expected", "Actual"],
        pairs.map((pair) => pair.map(exact)),
      ),
    ),
  );
}

function toleranceGauge(error, tolerance) {
  const allowed = Math.log10(tolerance);
  const found = error ? Math.log10(error) : allowed - 4;
  const x = scale(Math.min(found, allowed - 3) - 1, Math.max(found, allowed + 3) + 1, 10, 350);
  const anchor = (place) => (place < 70 ? "start" : place > 290 ? "end" : "middle");
  const gauge = chart(
    360,
    62,
    "Error against tolerance",
    line("within", 10, 30, x(allowed), 30),
    line("beyond", x(allowed), 30, 350, 30),
    line("limit", x(allowed), 21, x(allowed), 42),
    svg("circle", { class: error > tolerance ? "point" : "point good", cx: x(found), cy: 30, r: 5 }),
    label(x(found), 15, anchor(x(found)), `error ${figure(error)}`),
    label(x(allowed), 56, anchor(x(allowed)), `tolerance ${figure(tolerance)}`),
  );
  return h("figure.plot", gauge, h("figcaption", "The largest absolute error, on a log scale."));
}

function trendPlot(title, nights, valueOf, unit) {
  const most = Math.max(1, ...nights.map((night) => Math.ceil(valueOf(night))));
  const x = scale(0, nights.length - 1, 48, 350);
  const y = scale(0, most, 120, 12);
  const points = nights.map((night, index) => [x(index), y(valueOf(night))]);
  const day = (night) => night.started.slice(0, 10);
  const plot = chart(
    360,
    144,
    title,
    [0, most].map((value) => [line("rule", 48, y(value), 350, y(value)), label(40, y(value) + 4, "end", value + unit)]),
    svg("polyline", { class: "trend", points: points.join(" ") }),
    points.slice(nights.length > 40 ? -1 : 0).map(([cx, cy]) => svg("circle", { class: "night", cx, cy, r: 2.5 })),
    label(48, 138, "start", day(nights[0])),
    label(350, 138, "end", day(nights.at(-1))),
  );
  return h("figure.plot.card", h("h2", title), plot);
}
