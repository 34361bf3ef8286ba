// The side panel: what the results show, with counts.

import { choice } from "./choices.js";
import { button, byId, element } from "./elements.js";

const AT_FIRST = 10;
const panel = byId("facets");
const opened = new Set();

/** `fields` gives each facet's name in a query, by its title. */
export function showFacets(fields, counts) {
  const focused = panel.contains(document.activeElement) && document.activeElement.ariaLabel;
  const sections = Object.entries(fields).map(([title, field]) => section(title, field, counts[field] ?? {}));
  panel.replaceChildren(...sections.filter(Boolean));
  if (focused) [...panel.querySelectorAll("button")].find((each) => each.ariaLabel === focused)?.focus();
}

function section(title, field, counts) {
  const values = Object.entries(counts).sort((one, other) => other[1] - one[1]);
  if (!values.length) return null;
  const items = values.map(([value, count]) => choice(field, value, count));
  const list = element("ul", {}, opened.has(field) ? items : items.slice(0, AT_FIRST));
  const showAll = ({ target }) => {
    opened.add(field);
    list.append(...items);
    items[AT_FIRST].querySelector("button").focus();
    target.remove();
  };
  const more = list.children.length < items.length && button("Show more", showAll, { class: "link" });
  return element("section", {}, element("h2", {}, title === "labels" ? "concepts" : title), list, more);
}

byId("refine").onclick = ({ target }) => (target.ariaExpanded = String(panel.classList.toggle("shown")));
