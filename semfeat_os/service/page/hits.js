// What to call a hit, and how to say why it matched.

export const lastPart = (id) => id.split(/[/\\]/).filter(Boolean).pop() ?? id;

export function asText(value) {
  if (Array.isArray(value)) return value.map(asText).join(", ");
  return value !== null && typeof value === "object" ? JSON.stringify(value) : String(value ?? "");
}

export const titleOf = ({ id, fields }) => asText(fields.title) || asText(fields.caption) || lastPart(id);

/** The parts of the score, the largest first. */
export function reasons(hit) {
  return [
    ...Object.entries(hit.concepts).map(([name, score]) => ({ name, score, kind: "concept" })),
    ...Object.entries(hit.words).map(([name, score]) => ({ name, score, kind: "word" })),
  ].sort((one, other) => other.score - one.score);
}

/** One line: its main reasons, or what it shows if nothing was asked. */
export function summary(hit) {
  const isNews = ({ name, kind }) => kind === "concept" || !(name.startsWith("(") || Object.hasOwn(hit.concepts, name));
  const named = reasons(hit).filter(isNews);
  const parts = named.map(({ name, kind }) => (kind === "word" ? `“${name}”` : name));
  return (parts.length ? parts : hit.labels).slice(0, 3).join(" · ");
}
