// Requests to the service.

import { parameters } from "./state.js";
import { askForToken, token } from "./token.js";

export const PAGE_SIZE = 60;
const GUESSES = 12;
// Every page must come from one ranking, so the window is the same from the first page on.
export const WINDOW = 2000;

let about;

export const status = async () => (about ??= await request("status"));

export const suggest = (q, signal) => request(`suggest?${new URLSearchParams({ q, k: 8 })}`, { signal });

export const fetchGuesses = (search, signal) => fetchPage({ ...search, cutoff: "false" }, 0, signal, GUESSES);

export async function fetchPage(search, offset, signal, k = PAGE_SIZE) {
  const { facets, max_upload: limit } = await status();
  const fields = new URLSearchParams([
    ...parameters(search),
    ...Object.entries({ k, offset, window: WINDOW, thumbnails: true }),
    ...(offset ? [] : Object.values(facets).map((name) => ["facet", name])),
  ]);
  if (!search.pictures.length) return request(`search?${fields}`, { signal });
  // A browser reports a refused upload as a lost connection.
  if (search.pictures.reduce((sum, file) => sum + file.size, 0) > limit) {
    throw new Error(`Pictures may be ${limit >> 20} MiB in all. Use a smaller copy.`);
  }
  const body = new FormData();
  for (const [name, value] of fields) body.append(name, value);
  for (const file of search.pictures) body.append("image", file, "picture");
  return request("search", { method: "POST", body, signal });
}

async function request(path, options = {}) {
  const headers = token() ? { authorization: `Bearer ${token()}` } : {};
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The service cannot be reached. Check that semfeat serve is running.");
  });
  if (response.status === 401 && (await askForToken())) return request(path, options);
  if (response.ok) return response.json();
  const answer = await response.json().catch(() => ({}));
  throw new Error(answer.error ?? `The service answered with status ${response.status}.`);
}
