// Taking example pictures that are chosen, dropped or pasted.

import { byId } from "./elements.js";

export function acceptPictures(use) {
  const [chooser, overlay] = [byId("file"), byId("dropping")];

  function take(event, files) {
    if (!files.length) return;
    event.preventDefault();
    use([...files]);
  }

  byId("choose").onclick = () => chooser.click();
  chooser.onchange = (event) => {
    take(event, chooser.files);
    chooser.value = "";
  };
  addEventListener("paste", (event) => take(event, event.clipboardData.files));
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    overlay.hidden = false;
  });
  overlay.ondragleave = () => (overlay.hidden = true);
  addEventListener("drop", (event) => {
    overlay.hidden = true;
    take(event, event.dataTransfer.files);
  });
}
