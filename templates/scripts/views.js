// Unpacks and draws a group that has no page. `render/packing.py` packed them.
const packed = JSON.parse(document.getElementById("packed-views")?.textContent ?? '{"places": {}}');
const viewFrame = element("main", { className: "view", hidden: true });
let specs;
main.after(viewFrame);

const hasView = (name) => Object.hasOwn(packed.places, name);

function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function viewOf(name) {
  const view = (await unpack(packed.packets[packed.places[name]]))[name];
  const made = element("div", { innerHTML: view.markup });
  const svg = made.querySelector(".chart svg");
  if (view.shapes) svg.innerHTML = view.shapes;
  if (view.panel) svg.append(...(await drawnByVega(view)));
  return made;
}

async function loadVega() {
  document.head.append(element("script", { textContent: await unpack(packed.vega) }));
  return unpack(packed.specs);
}

async function drawnByVega({ spec, panel }) {
  const own = structuredClone((await (specs ??= loadVega()))[spec]);
  own.data[0].values = [panel];
  const sheet = element("div", { style: "position: absolute; top: 0; visibility: hidden" });
  document.body.append(sheet);
  // With `ast`, Vega interprets its expressions, as the page's security policy forbids compiling them.
  const drawing = await vegaEmbed(sheet, own, {
    mode: "vega",
    renderer: "svg",
    actions: false,
    ast: true,
    defaultStyle: false,
  });
  const shapes = flattened(sheet.querySelector(".role-panel"));
  drawing.finalize();
  sheet.remove();
  return shapes;
}

// In the form that `render/charts/svg.py` gives the other charts.
function flattened(panel) {
  const origin = panel.getCTM().inverse();
  const drawn = [...panel.querySelectorAll("path[d], line, text")].filter(
    (one) => !one.matches(".background, .foreground, [opacity='0']"),
  );
  return drawn.map((original) => {
    const { e: x, f: y } = origin.multiply(original.getCTM());
    const copy = original.cloneNode(true);
    if (original.closest(".role-legend")) copy.setAttribute("class", "key");
    else if (original.closest(".mark-symbol")) copy.setAttribute("class", "point");
    if (original.ariaLabel) copy.dataset.tip = original.ariaLabel;
    const attributes = copy.matches("text")
      ? { x, y, transform: "", "font-size": CHART_TEXT, "font-family": "inherit" }
      : { transform: `translate(${x},${y})` };
    for (const [name, value] of Object.entries(attributes)) copy.setAttribute(name, value);
    return copy;
  });
}
