// The current search. It lives in the URL, under the API's own parameter names.

const LISTS = ["like", "concept", "exclude", "filter"];
const DEFAULTS = { q: "", topic: "", image_weight: "0.5", cutoff: "true" };

// A file cannot be in a URL, so each history entry names its files here.
const uploads = new Map();
let listener;

export function current() {
  const url = new URLSearchParams(location.search);
  return {
    ...Object.fromEntries(Object.entries(DEFAULTS).map(([name, usual]) => [name, url.get(name) ?? usual])),
    ...Object.fromEntries(LISTS.map((name) => [name, url.getAll(name)])),
    pictures: uploads.get(history.state?.key) ?? [],
    previews: history.state?.previews ?? [],
  };
}

export function parameters(search) {
  return [
    ...Object.keys(DEFAULTS).flatMap((name) => (search[name] === DEFAULTS[name] ? [] : [[name, search[name]]])),
    ...LISTS.flatMap((name) => search[name].map((value) => [name, value])),
  ];
}

export const isRanked = (search) =>
  Boolean(search.q || search.topic || search.like.length || search.concept.length || search.pictures.length);

export function change(changes) {
  const search = { ...current(), ...changes };
  const key = search.pictures.length ? Math.random() : null;
  uploads.set(key, search.pictures);
  const query = new URLSearchParams(parameters(search)).toString();
  const previews = search.previews.filter(([id]) => search.like.includes(id));
  history.pushState({ key, previews }, "", query ? `?${query}` : location.pathname);
  listener();
}

export const startAgain = (changes = {}) =>
  change({ ...DEFAULTS, ...Object.fromEntries(LISTS.map((name) => [name, []])), pictures: [], ...changes });

export const moreLike = (hit) =>
  change({ ...DEFAULTS, concept: [], pictures: [], like: [hit.id], previews: [[hit.id, hit.thumbnail]] });

export function onChange(show) {
  listener = show;
  addEventListener("popstate", show);
  show();
}
