// What the page says beside the hits: how many there are, that there are none, or what went wrong.

import { button, byId, element } from "./elements.js";
import { change, isRanked, startAgain } from "./state.js";

export const mayGuess = (search, page) => isRanked(search) && search.cutoff !== "false" && !page.blocked;

export function showEnd(search, page, shown, more) {
  const { total, exact, reading } = page;
  const isNarrowed = search.filter.length || search.exclude.length;
  byId("count").textContent = `${total.toLocaleString()}${exact ? "" : "+"} picture${total === 1 ? "" : "s"}`;
  byId("reading").textContent = [reading, !total && shown && "Nothing found. These are the closest guesses."].filter(Boolean).join(" ");
  const guesses = mayGuess(search, page) && button("Show more guesses", () => change({ cutoff: "false" }));
  const widen = isNarrowed && button("Remove the filters", () => change({ filter: [], exclude: [] }));
  if (more) say();
  else if (shown < total) say("", "To see others, narrow the search.");
  else if (total) say("", "", mayGuess(search, page) && button("Show the closest guesses", () => change({ cutoff: "false" })));
  else if (!isRanked(search) && !isNarrowed) say("This index has no pictures yet", "Add some with semfeat ingest.");
  else say("Nothing found", page.blocked ? "" : "No picture fits this search well.", guesses, widen);
}

export function showError(message, retry) {
  byId("count").textContent = byId("reading").textContent = "";
  say("The search failed", message, button("Try again", retry), button("Start again", () => startAgain()));
}

function say(title, text, ...actions) {
  const parts = [title && element("h2", {}, title), text && element("p", {}, text), ...actions];
  byId("notice").replaceChildren(...parts.filter(Boolean));
}
