// Fits tables and charts to a narrow window. Everything is measured before anything is changed, as layout is slow.
const CHART_TEXT = Number("{{ theme.CHART_TEXT }}");
const SMALLEST_TEXT = 11.5; // Pixels.
const NAME_GAP = 8; // Between a point and a name on its left, in `render/charts/layout.py`.
const LONG_CELL = 18; // Characters: more do not fit in a third of a phone's width.
const isPhone = matchMedia("(max-width: 640px)");
const asDrawn = new WeakMap();
const fittedAt = new WeakMap();
const ruler = element("canvas").getContext("2d");

function fitToWidth(root) {
  fittedAt.set(root, root.querySelector("article[hidden]") ? NaN : innerWidth);
  fitTables([...root.querySelectorAll(".table:not(.plain)")]);
  const charts = [...root.querySelectorAll(".chart")];
  const widths = charts.map((chart) => chart.clientWidth);
  charts.forEach((chart, place) => widths[place] && fitChart(chart, widths[place]));
}

function fitTables(frames) {
  for (const frame of frames) frame.classList.remove("stacked", "scrolls");
  for (const frame of frames.filter((one) => one.scrollWidth > one.clientWidth + 1)) {
    frame.classList.add(isPhone.matches ? "stacked" : "scrolls");
    if (!isPhone.matches) continue;
    const headings = [...frame.querySelectorAll("th")].map((heading) => heading.textContent);
    for (const cell of frame.querySelectorAll("tr:not([hidden]) td:not([data-heading])")) {
      cell.dataset.heading = headings[cell.cellIndex];
      cell.classList.toggle("long", cell.matches(".text") && cell.textContent.length > LONG_CELL);
    }
  }
}

// Rather than shrink with its text, a chart keeps its height and has its x axis drawn closer together.
function fitChart(chart, pixels) {
  if (asDrawn.has(chart)) chart.replaceChildren(asDrawn.get(chart));
  asDrawn.delete(chart);
  const drawn = chart.firstElementChild;
  const { width, height } = drawn.viewBox.baseVal;
  const room = (pixels * CHART_TEXT) / SMALLEST_TEXT;
  if (room >= width) return;
  asDrawn.set(chart, drawn);
  const svg = drawn.cloneNode(true);
  const placeOf = (shape) => shape.transform.baseVal[0].matrix;
  const [legend, top] = takeLegend(svg);
  const left = Math.min(width / 2, ...[...svg.querySelectorAll("line")].map((line) => placeOf(line).e));
  const squeeze = (room - left) / (width - left);
  const moved = (x) => (x > left ? left + (x - left) * squeeze : x);
  const points = [...svg.querySelectorAll(".point")].map(placeOf).map(({ e, f }) => ({ x: e, y: f }));
  for (const shape of svg.querySelectorAll("path, line")) {
    const { e: x, f: y } = placeOf(shape);
    shape.setAttribute("transform", `translate(${moved(x)},${y}) scale(${shape.matches(".point") ? 1 : squeeze},1)`);
    shape.setAttribute("vector-effect", "non-scaling-stroke");
  }
  moveTexts(svg, points, moved, room);
  svg.setAttribute("viewBox", `0 0 ${room} ${Math.min(height, top)}`);
  chart.replaceChildren(svg, legend);
}

// The legend as text that wraps, and how far down the chart it began.
function takeLegend(svg) {
  const [swatches, names] = ["path.key", "text.key"].map((kind) => [...svg.querySelectorAll(kind)]);
  const top = Math.min(...names.map((name) => name.getAttribute("y") - CHART_TEXT));
  const entries = names.map((name, place) => {
    const frame = document.createElementNS(svg.namespaceURI, "svg");
    frame.setAttribute("viewBox", "-8 -8 16 16");
    frame.append(swatches[place]);
    swatches[place].removeAttribute("transform");
    name.remove();
    return element("span", {}, frame, name.textContent);
  });
  return [element("div", { className: "legend", hidden: !names.length }, ...entries), top];
}

// A point's name moves with it. Each text stays within the chart, and is left out if it now runs into an earlier one.
function moveTexts(svg, points, moved, room) {
  const kept = [];
  for (const text of svg.querySelectorAll("text")) {
    ruler.font = `${text.getAttribute("font-weight") ?? 400} ${CHART_TEXT}px "{{ theme.SANS }}", sans-serif`;
    const natural = ruler.measureText(text.textContent).width;
    const length = Math.min(natural, room);
    const before = length * ({ middle: 0.5, end: 1 }[text.getAttribute("text-anchor")] ?? 0);
    const [x, y] = ["x", "y"].map((name) => Number(text.getAttribute(name)));
    const isNamedBy = (point) => Math.abs(point.x - x - length - NAME_GAP) < 3 && Math.abs(point.y - y) < CHART_TEXT;
    const pivot = points.find(isNamedBy)?.x ?? x;
    const start = Math.max(0, Math.min(moved(pivot) - (pivot - x) - before, room - length));
    const box = { start, end: start + length + 3, y };
    text.setAttribute("x", start + before);
    if (length < natural) {
      text.setAttribute("textLength", length);
      text.setAttribute("lengthAdjust", "spacingAndGlyphs");
    }
    const touches = (other) =>
      Math.abs(other.y - box.y) < 0.7 * CHART_TEXT && other.start < box.end && box.start < other.end;
    if (kept.some(touches)) text.remove();
    else kept.push(box);
  }
}

// What is hidden cannot be measured, so each is fitted when it is next in sight. A change of height alone is ignored.
function refitIfResized() {
  const inSight = [...document.querySelectorAll("main")].filter((one) => one.offsetParent);
  for (const root of inSight.filter((one) => fittedAt.get(one) !== innerWidth)) fitToWidth(root);
}

addEventListener("resize", refitIfResized);
