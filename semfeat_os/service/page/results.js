// The hits of one search, fetched a page at a time as the end of the grid comes near.

import { fetchGuesses, fetchPage, PAGE_SIZE, status } from "./api.js";
import { showDetail } from "./detail.js";
import { byId } from "./elements.js";
import { showFacets } from "./facets.js";
import { mayGuess, showEnd, showError } from "./notices.js";
import { tile } from "./tile.js";

const grid = byId("grid");
const MAX_DEPTH = 10000;

export class Results {
  #search;
  #hits = [];
  #offset = 0;
  #stopped = new AbortController();
  #nearEnd = new IntersectionObserver(([end]) => end.isIntersecting && this.load(), { rootMargin: "800px" });

  constructor(search) {
    this.#search = search;
  }

  stop() {
    this.#stopped.abort();
    this.#nearEnd.disconnect();
  }

  async load() {
    const { signal } = this.#stopped;
    this.#nearEnd.disconnect();
    grid.ariaBusy = "true";
    grid.classList.toggle("stale", !this.#offset);
    try {
      let page = await fetchPage(this.#search, this.#offset, signal);
      const guesses = !this.#offset && !page.total && !page.hits.length && mayGuess(this.#search, page);
      if (guesses) page = { ...page, hits: (await fetchGuesses(this.#search, signal)).hits };
      const about = await status();
      // A record that is added between two pages pushes a hit from one onto the next.
      const fresh = page.hits.filter((hit) => !this.#hits.some((seen) => seen.id === hit.id));
      const tiles = await Promise.all(fresh.map((hit) => tile(hit, () => this.#open(hit, about.facets))));
      if (signal.aborted) return;
      if (!this.#offset) begin(tiles, about.facets, page.facets);
      grid.append(...tiles);
      this.#hits.push(...fresh);
      this.#offset += PAGE_SIZE;
      const more = page.more && this.#offset + PAGE_SIZE <= MAX_DEPTH;
      showEnd(this.#search, page, this.#hits.length, more);
      if (more) this.#nearEnd.observe(byId("end"));
    } catch (error) {
      if (signal.aborted) return;
      if (!this.#offset) begin([], {}, {});
      showError(error.message, () => this.load());
    }
    grid.ariaBusy = "false";
  }

  #open(hit, fields) {
    const at = this.#hits.indexOf(hit);
    const opener = grid.children[at].querySelector(".open");
    opener.scrollIntoView({ block: "nearest" });
    byId("detail").onclose = () => opener.focus();
    showDetail(hit, fields, (step) => this.#hits[at + step] && this.#open(this.#hits[at + step], fields));
  }
}

function begin(tiles, fields, counts) {
  const hadFocus = grid.contains(document.activeElement);
  const first = tiles[0]?.querySelector(".open");
  grid.replaceChildren(...tiles);
  grid.classList.remove("stale");
  showFacets(fields, counts);
  scrollTo(0, 0);
  if (first) first.tabIndex = 0;
  if (hadFocus) first?.focus();
}
