// Files that are dropped or chosen, as { file, folder } pairs.

import { byId } from "./dom.js";

async function* walk(entry, folder = "") {
  if (entry.name.startsWith(".")) return;
  if (entry.isFile) {
    yield { file: await new Promise((resolve, reject) => entry.file(resolve, reject)), folder };
    return;
  }
  const reader = entry.createReader();
  // A folder is listed a hundred entries at a time.
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    for (const child of batch) yield* walk(child, entry.fullPath);
  }
}

async function unpack(items) {
  const found = [];
  for (const { entry, file } of items) {
    if (entry?.isDirectory) for await (const inner of walk(entry)) found.push(inner);
    else found.push({ file, folder: "" });
  }
  return found;
}

// Calls `receive` with a promise of the files.
export function watchForFiles(receive) {
  for (const button of document.querySelectorAll("[data-choose]")) {
    button.onclick = () => byId(button.dataset.choose).click();
  }
  for (const input of [byId("files"), byId("folder")]) {
    input.onchange = () => {
      const shown = [...input.files].filter((file) => !file.webkitRelativePath.includes("/."));
      receive(Promise.resolve(shown.map((file) => ({ file, folder: file.webkitRelativePath.replace(/\/?[^/]*$/, "") }))));
      input.value = "";
    };
  }
  const veil = (shown) => document.body.classList.toggle("dragging", shown);
  document.ondragover = (event) => {
    event.preventDefault();
    veil(event.dataTransfer.types.includes("Files"));
  };
  document.ondragleave = (event) => veil(event.relatedTarget !== null);
  document.ondrop = (event) => {
    event.preventDefault();
    veil(false);
    // The items must be taken out before the event returns.
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    if (items.length) receive(unpack(items.map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }))));
  };
}
