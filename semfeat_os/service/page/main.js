// Connects the controls to the search in the URL, and that search to what is shown.

import { showChips } from "./chips.js";
import { completeConcepts } from "./completion.js";
import { copyAsCurl } from "./curl.js";
import { closeDetail } from "./detail.js";
import { byId } from "./elements.js";
import { useKeyboard } from "./keys.js";
import { acceptPictures } from "./pictures.js";
import { Results } from "./results.js";
import { change, current, onChange } from "./state.js";

const [box, slider] = [byId("q"), byId("weight")];
const hasKeyboard = matchMedia("(hover: hover)").matches;
let results;

byId("search").onsubmit = (event) => {
  event.preventDefault();
  if (!hasKeyboard) box.blur();
  change({ q: box.value.trim(), cutoff: "true" });
};
slider.onchange = () => change({ image_weight: slider.value });
byId("curl").onclick = () => copyAsCurl(current());
completeConcepts(box, byId("suggestions"));
acceptPictures((pictures) => change({ pictures, like: [], q: "", cutoff: "true" }));
useKeyboard();
if (hasKeyboard) box.focus();

onChange(() => {
  const search = current();
  box.value = search.q;
  slider.value = search.image_weight;
  slider.disabled = !search.q;
  document.title = search.q ? `${search.q} – semfeat` : "semfeat";
  closeDetail();
  showChips(search);
  results?.stop();
  results = new Results(search);
  results.load();
});
