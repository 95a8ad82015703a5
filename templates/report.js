// Adds sorting, searching and tips. The report reads in full without them.
"use strict";

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function makeSortable(table) {
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  const alphabetical = new Intl.Collator(undefined, { numeric: true }).compare;
  headings.forEach((heading, column) => {
    const sort = () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      const byNumber = body.querySelector(`td:nth-child(${column + 1})[data-order]`);
      const compare = (a, b) => {
        if (!byNumber) return sign * alphabetical(a.textContent, b.textContent);
        const missing = Number(!a.dataset.order) - Number(!b.dataset.order);
        return missing || sign * (a.dataset.order - b.dataset.order) || 0;
      };
      body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
    };
    heading.replaceChildren(element("button", { type: "button", onclick: sort }, heading.textContent));
  });
}

// The groups' pages are filtered along with their rows.
function makeSearchable(table) {
  const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const groups = [...table.tBodies[0].rows].map((row) => ({
    row,
    name: plain(row.cells[0].textContent),
    page: document.getElementById(row.querySelector("a")?.hash.slice(1))?.closest("article"),
  }));
  const search = element("input", { type: "search", placeholder: "Find a group", ariaLabel: "Find a group" });
  const verdicts = ["Sound", "Caution", "Unreliable"].map((name) => new Option(name, name.toLowerCase()));
  const verdict = element("select", { ariaLabel: "Verdict" }, new Option("Any verdict", ""), ...verdicts);
  const count = element("output");
  const filter = () => {
    const wanted = plain(search.value.trim());
    for (const { row, name, page } of groups) {
      row.hidden = !name.includes(wanted) || Boolean(verdict.value && !row.cells[1].classList.contains(verdict.value));
      if (page) page.hidden = row.hidden;
    }
    const shown = groups.filter(({ row }) => !row.hidden).length;
    count.value = shown < groups.length ? `${shown} of ${groups.length} shown` : "";
  };
  table.parentElement.before(element("div", { className: "controls", oninput: filter }, search, verdict, count));
  addEventListener("click", ({ target }) => {
    const linked = document.getElementById(target.closest("a")?.hash.slice(1));
    if (!linked?.closest("article")?.hidden) return;
    search.value = verdict.value = "";
    filter();
  });
}

// A chart is one stop for the Tab key; the arrow keys then go through its marked points.
function addTips() {
  const tip = element("div", { className: "tip", role: "status", hidden: true });
  document.body.append(tip);
  const show = (mark) => {
    tip.hidden = !mark;
    if (!mark) return;
    tip.textContent = mark.dataset.tip;
    tip.style.left = "0";
    const box = mark.getBoundingClientRect();
    const widest = document.documentElement.clientWidth - tip.offsetWidth - 8;
    tip.style.left = `${scrollX + Math.max(8, Math.min(box.left - tip.offsetWidth / 2, widest))}px`;
    tip.style.top = `${scrollY + box.top - tip.offsetHeight - 8}px`;
  };
  for (const title of document.querySelectorAll(".chart title")) {
    title.parentElement.dataset.tip = title.textContent;
    title.remove();
  }
  for (const chart of document.querySelectorAll(".chart:has([data-tip]):not(a > *)")) {
    const marks = chart.querySelectorAll("[data-tip]");
    let place = 0;
    chart.tabIndex = 0;
    chart.onfocus = () => chart.matches(":focus-visible") && show(marks[place]);
    chart.onblur = () => show(null);
    chart.onkeydown = (event) => {
      const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
      if (step) show(marks[(place = (place + step + marks.length) % marks.length)]);
      if (event.key === "Escape") show(null);
    };
  }
  addEventListener("pointerover", ({ target }) => show(target.closest("[data-tip]")));
}

document.querySelectorAll(".searchable table").forEach(makeSearchable);
document.querySelectorAll(".sortable table").forEach(makeSortable);
addTips();
