// What the page says beside the hits: how many there are, that there are none, or what went wrong.

import { WINDOW } from "./api.js";
import { button, byId, element } from "./elements.js";
import { change, isRanked, startAgain } from "./state.js";

export function showEnd(search, shown, more, about) {
  const isNarrowed = search.filter.length || search.exclude.length;
  const isAll = !isRanked(search) && !isNarrowed;
  const count = isAll && more ? about.records : shown;
  byId("count").textContent = `${count.toLocaleString()}${more && !isAll ? "+" : ""} picture${count === 1 ? "" : "s"}`;
  const mayGuess = isRanked(search) && search.cutoff !== "false" && !(search.q && Number(search.image_weight) === 0);
  const guesses = mayGuess && button("Show the closest guesses", () => change({ cutoff: "false" }));
  const widen = isNarrowed && button("Remove the filters", () => change({ filter: [], exclude: [] }));
  if (more) say();
  else if (shown >= WINDOW && (isRanked(search) || shown < about.records)) say("", "To see others, narrow the search.");
  else if (shown) say("", "", guesses);
  else if (isAll) say("This index has no pictures yet", "Add some with semfeat ingest.");
  else say("Nothing found", "No picture fits this search well.", guesses, widen);
}

export function showError(message, retry) {
  byId("count").textContent = "";
  say("The search failed", message, button("Try again", retry), button("Start again", () => startAgain()));
}

function say(title, text, ...actions) {
  const parts = [title && element("h2", {}, title), text && element("p", {}, text), ...actions];
  byId("notice").replaceChildren(...parts.filter(Boolean));
}
