// Before and after on one canvas, with a divider, zoom and pan. At 100% a pixel of the picture is a pixel of the screen.

import { Tiles } from "./tiles.js";

const MARGIN = 16; // CSS pixels around a fitted picture
const MAX_ZOOM = 8;
const ZOOM_STEP = 1.5;
const PAN_STEP = 80; // CSS pixels
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_KEYS = { 0: "fit", 1: "actual", "+": "in", "=": "in", "-": "out" };

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

export class Viewer {
  #layers = {}; // before and after: the Tiles that are wanted, and those that stand in until the first has come
  #drawQueued = false;

  constructor(root, failed) {
    Object.assign(this, { root, failed, canvas: root.querySelector("canvas"), divider: root.querySelector(".divider") });
    new ResizeObserver(() => this.redraw()).observe(root);
    this.#listen();
  }

  // The view is kept under `name`, so it outlives a reload. `after` may be null.
  show(name, before, after) {
    if (name !== this.name) {
      this.name = name;
      this.view = JSON.parse(sessionStorage.getItem(name)) ?? { zoom: 0, x: 0.5, y: 0.5, split: 0.5 };
      for (const side of ["before", "after"]) this.#replace(side, null);
    }
    this.pictures = { before, after };
    this.#catchUp();
    this.size = after ?? before;
    this.divider.hidden = !after;
  }

  #catchUp() {
    for (const [side, picture] of Object.entries(this.pictures)) this.#replace(side, picture);
  }

  #replace(side, picture) {
    const { wanted, shown } = this.#layers[side] ?? {};
    if (JSON.stringify(wanted?.picture ?? null) === JSON.stringify(picture)) return;
    // While a slider is dragged, each preview is shown before the next is asked for, and those between are skipped.
    if (wanted !== shown && wanted.picture.url === picture?.url && (wanted.busy || wanted.ready)) return;
    if (wanted !== shown) wanted.close();
    if (!picture) shown?.close();
    this.#layers[side] = picture && { shown, wanted: new Tiles(picture, () => this.redraw(), this.failed) };
    this.root.ariaBusy = "true";
    this.redraw();
  }

  redraw() {
    if (this.#drawQueued) return;
    this.#drawQueued = true;
    requestAnimationFrame(() => {
      this.#drawQueued = false;
      if (this.size && this.root.clientWidth) this.#draw();
    });
  }

  get #fittedZoom() {
    const room = (side) => Math.max(1, this.canvas[side] - 2 * MARGIN * devicePixelRatio) / this.size[side];
    return Math.min(room("width"), room("height"));
  }

  get #zoom() {
    return this.view.zoom || this.#fittedZoom;
  }

  // Where the whole picture lies on the canvas. The view is pulled back so that the picture never leaves it.
  #place() {
    const place = {};
    for (const [side, axis] of [["width", "x"], ["height", "y"]]) {
      place[side] = this.size[side] * this.#zoom;
      const half = Math.min(0.5, this.canvas[side] / 2 / place[side]);
      this.view[axis] = clamp(this.view[axis], half, 1 - half);
      place[axis] = Math.round(this.canvas[side] / 2 - this.view[axis] * place[side]);
    }
    return place;
  }

  #draw() {
    const { canvas, view } = this;
    const [width, height] = [this.root.clientWidth, this.root.clientHeight].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d");
    const place = this.#place();
    const split = this.#layers.after ? Math.round(view.split * width) : width;
    context.clearRect(0, 0, width, height);
    context.imageSmoothingQuality = "high";
    let complete = true;
    for (const [side, left, right] of [["before", 0, split], ["after", split, width]]) {
      const layer = this.#layers[side];
      if (!layer) continue;
      if (layer.wanted.ready && layer.shown !== layer.wanted) {
        layer.shown?.close();
        layer.shown = layer.wanted;
        this.root.dataset[side] = layer.shown.picture.query;
      }
      context.save();
      context.clip(new Path2D(`M${left} 0H${right}V${height}H${left}z`));
      complete = layer.shown?.draw(context, place) && layer.shown === layer.wanted && complete;
      context.restore();
    }
    this.root.ariaBusy = String(!complete);
    this.divider.style.left = `${100 * view.split}%`;
    this.divider.ariaValueNow = Math.round(100 * view.split);
    this.root.querySelector("output").value = `${Math.round(100 * this.#zoom)}%`;
    sessionStorage.setItem(this.name, JSON.stringify(view));
    this.#catchUp();
  }

  #pan(right, down) {
    this.view.x += (right * devicePixelRatio) / (this.size.width * this.#zoom);
    this.view.y += (down * devicePixelRatio) / (this.size.height * this.#zoom);
    this.redraw();
  }

  // The point under the pointer, if there is one, stays where it is.
  #zoomTo(zoom, pointer) {
    const box = this.root.getBoundingClientRect();
    const [right, down] = pointer ? [pointer.clientX - box.x - box.width / 2, pointer.clientY - box.y - box.height / 2] : [0, 0];
    this.#pan(right, down);
    this.view.zoom = zoom === 1 || zoom > this.#fittedZoom ? Math.min(zoom, MAX_ZOOM) : 0;
    this.#pan(-right, -down);
  }

  #zoomBy(name) {
    this.#zoomTo({ fit: 0, actual: 1, in: this.#zoom * ZOOM_STEP, out: this.#zoom / ZOOM_STEP }[name]);
  }

  #splitAt(share) {
    this.view.split = clamp(share, 0, 1);
    this.redraw();
  }

  #listen() {
    const { root, canvas, divider } = this;
    onDrag(canvas, (event, last) => this.#pan(last.clientX - event.clientX, last.clientY - event.clientY));
    onDrag(divider, (event) => this.#splitAt((event.clientX - root.getBoundingClientRect().x) / root.clientWidth));
    canvas.ondblclick = (event) => this.#zoomTo(this.view.zoom ? 0 : 1, event);
    root.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.#zoomTo(this.#zoom * ZOOM_STEP ** clamp(-event.deltaY / 100, -1, 1), event);
    }, { passive: false });
    for (const button of root.querySelectorAll("[data-zoom]")) button.onclick = () => this.#zoomBy(button.dataset.zoom);
    root.onkeydown = (event) => {
      const arrow = ARROWS[event.key];
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key in ZOOM_KEYS) this.#zoomBy(ZOOM_KEYS[event.key]);
      else if (arrow && event.target === divider) this.#splitAt(this.view.split + 0.05 * (arrow[0] - arrow[1]));
      else if (arrow) this.#pan(arrow[0] * PAN_STEP, arrow[1] * PAN_STEP);
      else return;
      event.preventDefault();
    };
  }
}

function onDrag(node, moved) {
  node.onpointerdown = (last) => {
    if (!last.isPrimary) return;
    node.setPointerCapture(last.pointerId);
    node.onpointermove = (event) => {
      if (!event.isPrimary) return;
      moved(event, last);
      last = event;
    };
  };
  node.onlostpointercapture = () => (node.onpointermove = null);
}
