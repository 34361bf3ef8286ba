// The service's token: asked for once, and kept for this tab alone.

import { byId } from "./elements.js";

export const token = () => sessionStorage.getItem("semfeat-token");

let asking;

/** Resolves to whether one was entered. */
export function askForToken() {
  const dialog = byId("login");
  const input = dialog.querySelector("input");
  return (asking ??= new Promise((resolve) => {
    dialog.querySelector("p").textContent = token() ? "That token was refused." : "It is the value of SEMFEAT_TOKEN.";
    input.value = dialog.returnValue = "";
    dialog.onclose = () => {
      if (dialog.returnValue) sessionStorage.setItem("semfeat-token", input.value.trim());
      asking = null;
      resolve(Boolean(dialog.returnValue));
    };
    dialog.showModal();
  }));
}
