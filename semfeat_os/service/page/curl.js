// The current search as a command for a POSIX shell.

import { PAGE_SIZE, WINDOW } from "./api.js";
import { byId } from "./elements.js";
import { parameters } from "./state.js";
import { token } from "./token.js";

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

function command(search) {
  // Unlike -F, --form-string gives "@", "<" and ";" no meaning. In a file's name, double quotes take theirs away.
  const flag = search.pictures.length ? "--form-string" : "--data-urlencode";
  const fields = [...parameters(search), ["k", PAGE_SIZE], ["window", WINDOW]];
  return [
    `curl ${search.pictures.length ? "" : "-G "}${quoted(new URL("search", location.href).href)}`,
    ...(token() ? ['-H "Authorization: Bearer $SEMFEAT_TOKEN"'] : []),
    ...search.pictures.map(({ name }) => `-F ${quoted(`image=@"./${name.replace(/["\\]/g, "\\$&")}"`)}`),
    ...fields.map(([name, value]) => `${flag} ${quoted(`${name}=${value}`)}`),
  ].join(" \\\n  ");
}

export async function copyAsCurl(search) {
  const dialog = byId("command");
  const [area, note] = [dialog.querySelector("textarea"), dialog.querySelector("p")];
  area.value = command(search);
  note.textContent = "";
  dialog.showModal();
  area.select();
  const where = search.pictures.length ? " Run it in the picture's folder." : "";
  try {
    await navigator.clipboard.writeText(area.value);
    note.textContent = `Copied.${where}`;
  } catch {
    // Browsers give the clipboard only to pages on HTTPS or localhost.
    note.textContent = `Copy it from here.${where}`;
  }
}
