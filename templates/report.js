// Adds sorting, searching, copying, tips, and the groups that have no page. The rest reads in full without it.
"use strict";

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const main = document.querySelector("main");

{% include "scripts/reading.js" %}

{% include "scripts/copying.js" %}

{% include "scripts/lists.js" %}

{% include "scripts/tips.js" %}

{% include "scripts/narrow.js" %}

{% include "scripts/views.js" %}

{% include "scripts/navigation.js" %}


function enliven(root) {
  for (const link of root.querySelectorAll("a[data-href]")) {
    if (hasView(nameIn(link.dataset.href))) link.href = link.dataset.href;
  }
  for (const cell of root.querySelectorAll("td[title]")) {
    (cell.querySelector("a") ?? cell).textContent = cell.title;
    cell.removeAttribute("title");
  }
  root.querySelectorAll(".table:not(.plain) table:has(thead)").forEach(addControls);
  addTips(root);
  fitToWidth(root);
}

enliven(main);
document.documentElement.classList.add("started");
arrive();
