// One hit in full: its fields, its concepts and the parts of its score.

import { choice } from "./choices.js";
import { button, byId, element } from "./elements.js";
import { asText, reasons, titleOf } from "./hits.js";
import { moreLike } from "./state.js";
import { preview } from "./tile.js";

const MOST_REASONS = 7;
const dialog = byId("detail");

export const closeDetail = () => dialog.close();

/** `fields` gives each facet's name in a query, and `step(1)` or `step(-1)` shows a neighbour. */
export function showDetail(hit, fields, step) {
  const focused = dialog.open && document.activeElement.ariaLabel;
  const actions = [
    button("More like this", () => moreLike(hit), { class: "primary", "aria-label": "More like this" }),
    button("‹", () => step(-1), { "aria-label": "Previous" }),
    button("›", () => step(1), { "aria-label": "Next" }),
    button("Close", closeDetail, { "aria-label": "Close" }),
  ];
  dialog.replaceChildren(
    element(
      "div",
      {},
      element("figure", {}, preview(hit), element("div", { class: "actions" }, actions)),
      element(
        "article",
        {},
        element("h2", { id: "detail-title" }, titleOf(hit)),
        choices("Shows", fields.labels, hit.labels),
        why(hit),
        choices("Themes", fields.themes, hit.themes.map(({ name }) => name)),
        choices("Gist", fields.gist, hit.gist),
        element("h3", {}, "Record"),
        element("dl", {}, [["id", hit.id], ...Object.entries(hit.fields)].flatMap(field)),
      ),
    ),
  );
  dialog.onkeydown = ({ key }) => (key === "ArrowLeft" ? step(-1) : key === "ArrowRight" ? step(1) : undefined);
  if (!dialog.open) dialog.showModal();
  (actions.find((each) => each.ariaLabel === focused) ?? actions[0]).focus();
}

const field = ([name, value]) => [element("dt", {}, name), element("dd", {}, asText(value))];

function choices(title, name, values) {
  const list = element("ul", { class: "cloud" }, values.map((value) => choice(name, value)));
  return values.length ? [element("h3", {}, title), list] : [];
}

function why(hit) {
  const all = reasons(hit);
  const rest = all.slice(MOST_REASONS);
  const named = ({ name, kind }) => (kind === "word" ? `In its text: ${name.replace(/^\((.*)\)$/s, "$1")}` : name);
  const main = all.slice(0, MOST_REASONS).map((reason) => [named(reason), reason.score]);
  const rows = [
    ...[["Overall likeness", hit.similarity], ...main].sort((one, other) => other[1] - one[1]),
    [`${rest.length} more`, rest.reduce((sum, { score }) => sum + score, 0)],
  ].filter(([, score]) => score > 0);
  const row = ([name, score]) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, name),
      element("td", {}, element("meter", { value: score, max: hit.score, "aria-hidden": true })),
      element("td", {}, score.toFixed(2)),
    );
  const title = element("h3", {}, `Why it matched: score ${hit.score.toFixed(2)}`);
  return rows.length ? [title, element("table", {}, rows.map(row))] : [];
}

dialog.onclick = ({ target }) => {
  if (target === dialog) closeDetail();
};
