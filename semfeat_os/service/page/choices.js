// A concept or facet value as a pair of buttons: one requires it, and the other leaves it out.

import { button, element } from "./elements.js";
import { change, current } from "./state.js";

/** `field` is the facet's name in a query. */
export function choice(field, value, count) {
  // A second "=" on a field would widen the search, where the count promises a part of it.
  const others = current().filter.some((each) => each.startsWith(`${field}=`) && each !== `${field}=${value}`);
  const both = `${field}&=${value}`;
  const include = others || current().filter.includes(both) ? both : `${field}=${value}`;
  const exclude = `${field}!=${value}`;
  const name = element("span", {}, value);
  return element(
    "li",
    { class: "choice" },
    toggle([name, count && element("small", {}, count.toLocaleString())], `Only ${value}`, include, exclude),
    toggle("−", `Without ${value}`, exclude, include),
  );
}

function toggle(content, label, filter, opposite) {
  const isOn = current().filter.includes(filter);
  const flip = () => {
    const others = current().filter.filter((each) => each !== filter && each !== opposite);
    change({ filter: isOn ? others : [...others, filter] });
  };
  return button(content, flip, { title: label, "aria-label": label, "aria-pressed": isOn });
}
