// Completing concept names in the search box, as an ARIA combobox.

import { suggest } from "./api.js";
import { element } from "./elements.js";

const PAUSE_MS = 70;

export function completeConcepts(input, list) {
  let pending = new AbortController();
  let active = -1;

  function show(texts) {
    list.replaceChildren(
      ...texts.map((text, at) =>
        element("li", { id: `suggestion-${at}`, role: "option", onmousedown: (event) => pick(event, text) }, text),
      ),
    );
    list.hidden = !texts.length;
    input.ariaExpanded = String(!list.hidden);
    highlight(-1);
  }

  function highlight(at) {
    active = at;
    [...list.children].forEach((option, place) => (option.ariaSelected = String(place === at)));
    input.setAttribute("aria-activedescendant", list.children[at]?.id ?? "");
  }

  function close() {
    pending.abort();
    show([]);
  }

  function pick(event, text) {
    event.preventDefault();
    input.value = text;
    input.form.requestSubmit();
  }

  input.addEventListener("input", () => {
    pending.abort();
    highlight(-1);
    const { signal } = (pending = new AbortController());
    setTimeout(async () => {
      // Completion is a convenience: the search itself reports a service that is away.
      const texts = signal.aborted ? [] : await completions(input.value, signal).catch(() => []);
      if (!signal.aborted) show(texts);
    }, PAUSE_MS);
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") close();
    else if (event.key === "Enter" && active >= 0) pick(event, list.children[active].textContent);
    else if (step && !list.hidden) {
      event.preventDefault();
      const places = list.children.length + 1;
      highlight(((active + 1 + step + places) % places) - 1);
    }
  });
  input.addEventListener("blur", close);
  input.form.addEventListener("submit", close);
}

/** Of the whole text where it starts a concept's name, and otherwise of its last word. */
async function completions(text, signal) {
  const whole = text.trim() ? await suggest(text, signal) : [];
  const [, before, last] = text.match(/^(.*\S\s+)(\S{2,})$/) ?? [];
  if (whole.length || !last) return whole;
  const names = await suggest(last, signal);
  return names.filter((name) => name.startsWith(last.toLowerCase())).map((name) => before + name);
}
