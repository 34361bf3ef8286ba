// The keyboard. The grid is one tab stop, with arrow keys inside it.

import { byId } from "./elements.js";

export function useKeyboard() {
  const [grid, box] = [byId("grid"), byId("q")];

  grid.addEventListener("focusin", ({ target }) => {
    for (const each of grid.querySelectorAll("[tabindex='0']")) each.tabIndex = -1;
    for (const each of target.closest(".tile").querySelectorAll("button")) each.tabIndex = 0;
  });
  grid.addEventListener("keydown", (event) => {
    const next = !(event.altKey || event.metaKey) && neighbour(event.target.closest(".tile"), event.key);
    if (!next) return;
    event.preventDefault();
    next.querySelector(".open").focus();
  });
  addEventListener("keydown", (event) => {
    const isDown = event.key === "ArrowDown" && event.target === box && !event.defaultPrevented;
    if (isDown) grid.querySelector(".open")?.focus();
    else if (event.key === "/" && !event.target.closest("#q, dialog")) (box.focus(), box.select());
    else return;
    event.preventDefault();
  });
}

function neighbour(tile, key) {
  if (key === "ArrowLeft") return tile.previousElementSibling;
  if (key === "ArrowRight") return tile.nextElementSibling;
  const direction = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (!direction) return null;
  const middle = (each) => each.offsetLeft + each.offsetWidth / 2;
  const down = (each) => (each.offsetTop - tile.offsetTop) * direction;
  const across = (each) => Math.abs(middle(each) - middle(tile));
  const beyond = [...tile.parentElement.children].filter((each) => down(each) > 0);
  return beyond.sort((one, other) => down(one) - down(other) || across(one) - across(other))[0];
}
