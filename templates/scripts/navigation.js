// Links, Back and reloading. A filter changes the page's height, so the browser's own pixel positions would mislead:
// each step of the history keeps its filters, and the heading that was being read.
const notice = element(
  "p",
  { className: "notice", role: "status" },
  "The link names a group that this report does not have.",
);
const groupsLink = document.querySelector(".to-groups");
const partLinks = [...document.querySelectorAll(".to-part")];
let arrivals = 0;
let isArriving = false;
history.scrollRestoration = "manual";

function nameIn(hash = "") {
  try {
    return decodeURIComponent(hash.slice(1));
  } catch {
    return ""; // A pasted link that was cut short.
  }
}

const targetOf = (hash) => document.getElementById(nameIn(hash));
const partOf = (name) => name.slice(0, name.indexOf(":") + 1);

function landmark() {
  const headings = [...document.querySelectorAll("main :is(h1, h2, h3)[id]")].filter((heading) => heading.offsetParent);
  return headings.findLast((heading) => heading.getBoundingClientRect().top < innerHeight / 3) ?? document.body;
}

function remember() {
  if (isArriving) return;
  const heading = landmark();
  const state = {
    filters: filters.map((one) => one.get()),
    heading: heading.id,
    top: heading.getBoundingClientRect().top,
  };
  history.replaceState(state, "");
  pointBarAt(heading.id);
}

// With several y, Groups leads to the table of the one that is being read.
function pointBarAt(name) {
  for (const link of partLinks) {
    const isCurrent = partOf(nameIn(link.hash)) === partOf(name);
    link.ariaCurrent = isCurrent ? "true" : null;
    if (isCurrent && link.dataset.groups) groupsLink.hash = link.dataset.groups;
  }
}

async function arrive() {
  const [name, state, arrival] = [nameIn(location.hash), history.state, ++arrivals];
  isArriving = true;
  const view = hasView(name) ? await viewOf(name) : null;
  if (arrival !== arrivals) return; // The reader has moved on meanwhile.
  main.hidden = Boolean(view);
  viewFrame.hidden = !view;
  viewFrame.replaceChildren(view ?? "");
  showTip(null);
  notice.remove();
  if (view) enliven(viewFrame);

  let target = document.getElementById(name);
  if (state?.filters) filters.forEach((one, place) => one.set(state.filters[place]));
  if (!state && target?.closest("article[hidden]")) filters.forEach((one) => one.set());
  refitIfResized();
  if (!target && /^([^:]*:)?group-/.test(name)) {
    target = document.getElementById(`${partOf(name)}ranking`) ?? main.firstElementChild;
    target.after(notice);
  }
  const heading = document.getElementById(state?.heading);
  if (heading?.offsetHeight && !notice.isConnected) scrollBy(0, heading.getBoundingClientRect().top - state.top);
  else if (view || !target) scrollTo(0, 0);
  else target.scrollIntoView();
  isArriving = false;
  remember();
}

let pause;
addEventListener("scroll", () => {
  clearTimeout(pause);
  pause = setTimeout(remember, 150); // Browsers limit how often the history may be written.
});
addEventListener("input", remember);
addEventListener("click", ({ target }) => {
  const link = target.closest("a[href]");
  if (link) remember();
  if (link?.href === location.href) history.replaceState(null, ""); // It adds no step, and must still go there.
});
addEventListener("popstate", arrive);
