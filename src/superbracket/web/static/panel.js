// The controls beside the picture. Their names are those of a set's settings.

import { byId, element, fill, say } from "./dom.js";

const panel = document.querySelector(".panel");
const NUMERIC = ["scale", "ev"];

export function watchPanel(change) {
  panel.oninput = ({ target: { name, type, value, checked } }) =>
    change(() => ({ [name]: type === "checkbox" ? checked : NUMERIC.includes(name) ? Number(value) : value }));
}

export function drawPanel(set, { looks, formats, sets }) {
  const { settings, job, result, error, photos } = set;
  fill(byId("looks"), looks, (look) => element("label", {}, element("input", { type: "radio", name: "look", value: look }), look));
  fill(byId("format"), formats, ({ id, label }) => element("option", { value: id }, label));
  const values = { ...settings, look: settings.look ?? result?.look };
  for (const control of panel.querySelectorAll("[name]")) {
    const value = values[control.name];
    if (control.type === "radio") control.checked = control.value === String(value);
    else if (control.type === "checkbox") control.checked = value;
    else if (control.value !== String(value)) control.value = value;
  }
  for (const part of panel.querySelectorAll("[data-for]")) part.hidden = part.dataset.for !== settings.command;
  for (const part of panel.querySelectorAll("[data-needs-result]")) part.hidden = !result;

  const first = photos.find(({ id }) => !settings.left_out.includes(id)) ?? photos[0];
  const [width, height] = [first.width, first.height].map((side) => side * settings.scale);
  const megapixels = (width * height) / 1e6;
  say(byId("size"), `${width} × ${height} · ${megapixels.toFixed(megapixels < 10 ? 1 : 0)} MP`);
  say(byId("ev-value"), `${settings.ev > 0 ? "+" : ""}${settings.ev.toFixed(1).replace("-", "−")} EV`);

  const used = photos.length - settings.left_out.length;
  const verb = settings.command === "merge" ? "Merge" : "Correct";
  const current = Boolean(result && !result.outdated);
  const focused = document.activeElement;
  say(byId("run"), current ? `${verb} again` : used ? `${verb} ${used} ${used > 1 ? "photos" : "photo"}` : "Tick the photos to use");
  byId("run").classList.toggle("primary", !current);
  byId("run").disabled = !used;
  byId("run").hidden = Boolean(job);
  byId("job").hidden = !job;
  byId("download").ariaDisabled = String(Boolean(job));
  // The two buttons take each other's place, and the keyboard's with it.
  if (focused === byId(job ? "run" : "cancel")) byId(job ? "cancel" : "run").focus();
  say(byId("stage"), job?.stage ?? "");
  byId("progress").value = job?.share ?? 0;
  byId("hint").hidden = Boolean(job || result);
  byId("error").hidden = !error;
  say(byId("error"), error ?? "");

  byId("findings").hidden = !result?.figures.length && !result?.notes.length;
  fill(byId("figures"), result?.figures ?? [], ({ label, value, meaning }) =>
    element("div", { title: meaning }, element("dt", {}, label), element("dd", {}, value)));
  fill(byId("notes"), result?.notes ?? [], (note) => element("p", { class: "note" }, note));
  byId("join").hidden = set === sets[0];
}
