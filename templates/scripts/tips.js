// A marked point's values, on hover or touch. A chart is one stop for Tab; the arrow keys go through its points.
const tip = element("div", { className: "tip", role: "status", hidden: true });
const REACH = 24; // Pixels: within it, the pointer picks the nearest point.
document.body.append(tip);

function showTip(mark) {
  tip.hidden = !mark;
  if (!mark) return;
  tip.textContent = mark.dataset.tip;
  tip.style.left = "0";
  const box = mark.getBoundingClientRect();
  const widest = document.documentElement.clientWidth - tip.offsetWidth - 8;
  tip.style.left = `${scrollX + Math.max(8, Math.min(box.left - tip.offsetWidth / 2, widest))}px`;
  tip.style.top = `${scrollY + box.top - tip.offsetHeight - 8}px`;
}

function addTips(root) {
  for (const title of root.querySelectorAll(".chart title")) {
    title.parentElement.dataset.tip = title.textContent;
    title.remove();
  }
  for (const chart of root.querySelectorAll(".chart:has([data-tip]):not(a > *)")) {
    let place = 0;
    const showAfter = (step) => {
      const marks = chart.querySelectorAll("[data-tip]");
      place = (place + step + marks.length) % marks.length;
      showTip(marks[place]);
    };
    chart.tabIndex = 0;
    chart.onfocus = () => chart.matches(":focus-visible") && showAfter(0);
    chart.onblur = () => showTip(null);
    chart.onkeydown = (event) => {
      const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
      if (step) showAfter(step);
      if (event.key === "Escape") showTip(null);
    };
  }
}

function showNearest({ target, clientX, clientY }) {
  let [nearest, least] = [target.closest?.("[data-tip]"), REACH];
  for (const mark of target.closest?.(".chart")?.querySelectorAll("[data-tip]") ?? []) {
    const { x, y, width, height } = mark.getBoundingClientRect();
    const distance = Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
    if (distance < least) [nearest, least] = [mark, distance];
  }
  showTip(nearest);
}

addEventListener("pointermove", showNearest);
addEventListener("pointerdown", showNearest);
