// The page draws the server's state, and sends it what the user does.

import { byId, element, fill, say } from "./dom.js";
import { watchForFiles } from "./drop.js";
import { frame, markFrame, reel, statusOf } from "./film.js";
import { drawPanel, watchPanel } from "./panel.js";
import { ask, UNREACHABLE } from "./server.js";
import { Viewer } from "./viewer.js";

// Milliseconds between looks at the state. Drawing takes cores from the job, so hurry only when its end is near.
const POLL = { idle: 3000, busy: 400, ending: 60 };

let state = null;
let problems = [];
let unanswered = 0; // requests under way; a state that was read meanwhile may lack their changes
let changes = 0;
let turn = Promise.resolve();
let uploads = Promise.resolve();
let poll;

const viewer = new Viewer(byId("viewer"), complain);
const current = () => state.sets.find(({ id }) => `#${id}` === location.hash) ?? state.sets[0];

function complain(...sentences) {
  showProblems([...new Set([...problems, ...sentences])]);
}

function showProblems(sentences) {
  problems = sentences;
  fill(byId("problem-list"), problems, (sentence) => element("li", {}, sentence));
  byId("problems").hidden = !problems.length;
}

async function refresh() {
  const asked = ++changes;
  const fresh = await ask("GET", "state").catch((error) => complain(error.message));
  if (asked !== changes || unanswered) return;
  clearTimeout(poll);
  const shares = fresh?.sets.flatMap(({ job }) => job?.share ?? []) ?? [];
  poll = setTimeout(refresh, POLL[shares.some((share) => share > 0.92) ? "ending" : shares.length ? "busy" : "idle"]);
  if (!fresh) return;
  state = fresh;
  showProblems(problems.filter((sentence) => sentence !== UNREACHABLE));
  draw();
  fetchDownloads();
}

// Requests go one after another, so that a merge starts with the settings that were chosen before it.
function send(method, path, body) {
  unanswered++;
  changes++;
  turn = turn.then(() => ask(method, path, body)).catch((error) => complain(error.message));
  return turn.then(() => --unanswered || refresh());
}

const act = (action, set = current()) => send("POST", `sets/${set.id}/${action}`);

function change(changed) {
  const set = current();
  const settings = changed(set.settings);
  Object.assign(set.settings, settings);
  draw();
  send("PATCH", `sets/${set.id}`, settings);
}

function draw() {
  const set = current();
  byId("welcome").hidden = Boolean(set);
  byId("bench").hidden = !set;
  if (!set) return;
  const plain = (photos) => photos.map(({ id, name, settings }) => ({ id, name, settings }));
  fill(byId("sets"), state.sets.map(({ id, kind, photos }) => ({ id, kind, photos: plain(photos) })), reel);
  for (const other of state.sets) {
    const link = byId(`set-${other.id}`);
    const { text, tone } = statusOf(other);
    link.ariaCurrent = String(other === set);
    const status = link.querySelector("[data-status]");
    say(status, text);
    status.className = tone;
  }
  byId("run-all").hidden = state.sets.length < 2 || !unfinished().length;
  fill(byId("strip"), plain(set.photos), (photo) => frame(photo, change));
  for (const photo of set.photos) markFrame(byId(`frame-${photo.id}`), photo, set);
  drawPanel(set, state);
  drawPicture(set);
}

function drawPicture({ id, photos, settings, result }) {
  const used = photos.filter((one) => !settings.left_out.includes(one.id));
  const photo = photos.find((one) => one.id === (result ?? settings).reference) ?? used[used.length >> 1] ?? photos[0];
  const picture = (url, { width, height }, query = "") => ({ url: `api/${url}`, width, height, query });
  const toning = `look=${settings.look ?? result?.look}&ev=${settings.ev}`;
  viewer.show(id, picture(`photos/${photo.id}`, photo), result && picture(`sets/${id}/${result.id}`, result, toning));
  say(byId("before-tag"), photo.name);
  say(byId("after-tag"), result?.outdated ? "Result, from earlier settings" : "Result");
  byId("after-tag").hidden = !result;
}

const unfinished = () => state.sets.filter(({ kind, job, result }) => kind !== "loose" && !job && (!result || result.outdated));

// A file is written first, as a job. The note that it is awaited outlives a reload.
function download() {
  const set = current();
  if (set.job) return;
  act("export", set);
  sessionStorage.setItem(`download-${set.id}`, "awaited");
}

function fetchDownloads() {
  for (const { id, job, download: written } of state.sets) {
    if (job || !sessionStorage.getItem(`download-${id}`)) continue;
    sessionStorage.removeItem(`download-${id}`);
    if (written) element("a", { href: `api/sets/${id}/download`, download: "" }).click();
  }
}

async function upload(found) {
  const isPhoto = ({ file, folder }) => !folder || state.suffixes.some((suffix) => file.name.toLowerCase().endsWith(suffix));
  const files = found.filter(isPhoto).sort((a, b) => a.folder.localeCompare(b.folder, [], { numeric: true }));
  if (!files.length) complain("That folder holds no photos.");
  window.onbeforeunload = (event) => event.preventDefault(); // the files that are still to come would be lost
  for (const [index, { file, folder }] of files.entries()) {
    say(byId("uploading"), `Copying ${index + 1} of ${files.length}…`);
    await ask("POST", `photos?${new URLSearchParams({ name: file.name, folder })}`, file).catch((error) => complain(error.message));
  }
  window.onbeforeunload = null;
  await group();
}

async function group() {
  const known = new Set(state.sets.flatMap(({ photos }) => photos.map(({ id }) => id)));
  say(byId("uploading"), "Finding the sets…");
  complain(...(await ask("POST", "group").catch((error) => [error.message])));
  await refresh();
  say(byId("uploading"), "");
  const grown = state.sets.find(({ photos }) => photos.some(({ id }) => !known.has(id)));
  if (grown) location.replace(`#${grown.id}`);
}

watchPanel(change);
watchForFiles((found) => {
  showProblems([]);
  uploads = uploads.then(() => found).then(upload).catch((error) => complain(`The files could not be read: ${error.message}`));
});
for (const action of ["run", "cancel", "join", "remove"]) byId(action).onclick = () => act(action);
byId("run-all").onclick = () => unfinished().forEach((set) => act("run", set));
byId("download").onclick = download;
byId("dismiss").onclick = () => showProblems([]);
window.onhashchange = draw;
// A photo can have a sound header and be cut short after it. An image does not say why it failed, so ask again.
document.addEventListener("error", ({ target }) => {
  if (target.src?.endsWith("/thumbnail")) ask("GET", target.src.split("/api/")[1]).catch((error) => complain(error.message));
}, { capture: true });

uploads = refresh().then(() => state?.ungrouped && group());
