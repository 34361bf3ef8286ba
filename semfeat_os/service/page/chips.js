// The parts of the search beside its words, each of which can be taken away.

import { button, byId, element } from "./elements.js";
import { lastPart } from "./hits.js";
import { change } from "./state.js";

export function showChips(search) {
  const previews = new Map(search.previews);
  const each = (list, describe) =>
    search[list].map((entry) => chip(describe(entry), { [list]: search[list].filter((other) => other !== entry) }));
  byId("chips").replaceChildren(
    ...each("pictures", (file) => ({ text: `like ${file.name}`, picture: URL.createObjectURL(file) })),
    ...each("like", (id) => ({ text: `like ${lastPart(id)}`, picture: previews.get(id) })),
    ...each("concept", (text) => ({ text })),
    ...each("exclude", (name) => ({ text: `not ${name}`, negative: true })),
    ...each("filter", describeFilter),
    ...(search.topic ? [chip({ text: `topic: ${search.topic}` }, { topic: "" })] : []),
    ...(search.cutoff === "false" ? [chip({ text: "with weak guesses" }, { cutoff: "true" })] : []),
  );
}

function describeFilter(filter) {
  const [, field, negative, value] = filter.match(/^([^=!<>]+?)&?(!?)=(.*)$/s) ?? [];
  if (!field) return { text: filter };
  return { text: `${negative && "not "}${field === "labels" ? "" : `${field}: `}${value}`, negative };
}

function chip({ text, picture, negative }, without) {
  const release = () => URL.revokeObjectURL(picture);
  const onerror = ({ target }) => (release(), target.remove());
  const image = picture && element("img", { src: picture, alt: "", onload: release, onerror });
  const remove = () => {
    change(without);
    byId("chips").querySelector("button")?.focus();
  };
  const attributes = { class: negative ? "chip negative" : "chip", title: text, "aria-label": `Remove: ${text}` };
  return element("li", {}, button([image, element("span", {}, text)], remove, attributes));
}
