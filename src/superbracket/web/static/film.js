// Sets as film: the small reels in the list, and the strip of frames under the picture.

import { element, say } from "./dom.js";

const REEL_FRAMES = 7;
const KINDS = { bracket: "Bracket", burst: "Burst", pair: "Pair", loose: "In no set" };

const thumbnail = (photo) => element("img", { loading: "lazy", src: `api/photos/${photo.id}/thumbnail`, alt: "" });

export function statusOf({ job, error, result }) {
  if (job) return { text: job.share ? `${Math.floor(100 * job.share)}%` : "Waiting", tone: "" };
  if (error) return { text: "Failed", tone: "bad" };
  return { text: result && !result.outdated ? "✓ Done" : "", tone: "done" };
}

export function reel({ id, kind, photos }) {
  return element("a", { id: `set-${id}`, class: "set", href: `#${id}` },
    element("span", { class: "reel" }, ...photos.slice(0, REEL_FRAMES).map(thumbnail)),
    element("b", {}, photos[0].name),
    element("small", {},
      `${KINDS[kind]} · ${photos.length} ${photos.length > 1 ? "photos" : "photo"}`,
      element("span", { "data-status": "" })));
}

// `change` is given a function from the set's settings to the changes.
export function frame(photo, change) {
  const use = ({ target }) => change(({ left_out }) => (
    { left_out: target.checked ? left_out.filter((id) => id !== photo.id) : [...left_out, photo.id] }));
  const refer = () => change(({ reference }) => ({ reference: reference === photo.id ? null : photo.id }));
  return element("figure", { id: `frame-${photo.id}`, class: "frame" },
    thumbnail(photo),
    element("button", { "aria-label": `Take ${photo.name} as the reference`, title: "The result shows this frame’s view", onclick: refer }, "Reference"),
    element("label", { class: "name", title: photo.name },
      element("input", { type: "checkbox", "aria-label": `Use ${photo.name}`, onchange: use }), photo.name),
    element("p", { class: "detail", title: photo.settings },
      element("span", { "data-stops": "" }), photo.settings));
}

export function markFrame(figure, photo, { settings, result }) {
  const used = !settings.left_out.includes(photo.id);
  const automatic = !settings.reference && result && !result.outdated && result.reference === photo.id;
  const button = figure.querySelector("button");
  figure.classList.toggle("unused", !used || Boolean(photo.rejected));
  figure.classList.toggle("automatic", Boolean(automatic));
  figure.title = photo.rejected ? `Left out: ${photo.rejected}` : "";
  figure.querySelector("input").checked = used;
  say(figure.querySelector("[data-stops]"), photo.rejected ? "Left out" : photo.stops);
  button.hidden = !used || settings.command !== "merge";
  button.ariaPressed = String(settings.reference === photo.id);
}
