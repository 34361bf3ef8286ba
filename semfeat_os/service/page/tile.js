// One hit in the grid.

import { button, element } from "./elements.js";
import { summary, titleOf } from "./hits.js";
import { moreLike } from "./state.js";

export function preview(hit) {
  if (!hit.thumbnail) return element("span", { class: "blank" }, "No thumbnail");
  return element("img", { src: hit.thumbnail, alt: hit.labels.join(", "), draggable: false });
}

/** It waits for the picture's shape, so that rows do not move once they are shown. */
export async function tile(hit, open) {
  const picture = preview(hit);
  await picture.decode?.().catch(() => {});
  const [title, why] = [titleOf(hit), `${hit.guess ? "Guess: " : ""}${summary(hit)}`];
  const made = element(
    "li",
    { class: hit.guess ? "tile guess" : "tile" },
    button(picture, open, { class: "open", tabindex: -1, "aria-label": `${title}: ${why}` }),
    button("More like this", () => moreLike(hit), { class: "similar", tabindex: -1 }),
    element("p", { title }, title),
    element("p", { class: "why", title: why }, why),
  );
  const shape = picture.naturalWidth / picture.naturalHeight || 1.4;
  made.style.setProperty("--shape", Math.min(Math.max(shape, 0.6), 2.2));
  return made;
}
