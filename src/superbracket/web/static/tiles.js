// A picture of any size, fetched as square tiles at the level of detail on screen. Each level halves the one before.

const SIDE = 512; // pixels; the server's TILE_SIDE
const KEPT = 160; // tiles, of 1 MB each
const AT_ONCE = 4; // leaves the browser two connections for everything else

export class Tiles {
  #tiles = new Map(); // by path; null while it loads, and if it failed
  #loading = 0;
  #closed = new AbortController();

  // `picture` has url, query, width and height. `loaded` is called after each tile, and `failed` with a message.
  constructor(picture, loaded, failed) {
    Object.assign(this, { picture, loaded, failed });
    this.top = Math.max(0, Math.ceil(Math.log2(Math.max(picture.width, picture.height) / SIDE)));
  }

  close() {
    this.#closed.abort();
    for (const tile of this.#tiles.values()) tile?.close();
  }

  get busy() {
    return this.#loading > 0;
  }

  // Whether the one tile that holds the whole picture is here, so that there is something to draw.
  get ready() {
    return Boolean(this.#tile(this.top, 0, 0, true));
  }

  // Draws the picture into `place`, and returns whether every tile of the wanted level has come.
  draw(context, place) {
    const halvings = Math.floor(Math.log2(this.picture.width / place.width) + 0.1);
    return this.#drawLevel(context, place, Math.min(this.top, Math.max(0, halvings)), true);
  }

  // Coarser tiles that are already here go under a level that has holes.
  #drawLevel(context, place, level, wanted) {
    const [columns, rows] = [["width", "x"], ["height", "y"]].map(([length, start]) =>
      spans(Math.ceil(this.picture[length] / 2 ** level), place[start], place[length], context.canvas[length]));
    const cells = rows.flatMap((row) =>
      columns.map((column) => ({ row, column, tile: this.#tile(level, column.index, row.index, wanted) })));
    const complete = cells.every(({ tile }) => tile);
    if (!complete && level < this.top) this.#drawLevel(context, place, level + 1, false);
    for (const { row, column, tile } of cells) {
      if (tile) context.drawImage(tile, column.from, row.from, column.to - column.from, row.to - row.from);
    }
    return complete;
  }

  #tile(level, column, row, wanted) {
    const path = `${level}/${column}/${row}`;
    const tile = this.#tiles.get(path);
    if (this.#tiles.delete(path)) this.#tiles.set(path, tile); // a Map keeps its order, so the first is the stalest
    else if (wanted && this.#loading < AT_ONCE) this.#load(path);
    return tile;
  }

  async #load(path) {
    this.#tiles.set(path, null);
    this.#loading++;
    try {
      const response = await fetch(`${this.picture.url}/${path}?${this.picture.query}`, { signal: this.#closed.signal });
      if (response.ok) this.#tiles.set(path, await createImageBitmap(await response.blob()));
      else if (response.status !== 404) this.failed(await response.text()); // 404: its set was removed or redone
    } catch {
      // Closed, or the server has gone, which the page finds out and says by itself.
    }
    this.#loading--;
    for (const [stalest, tile] of this.#tiles) {
      if (this.#tiles.size <= KEPT) break;
      tile?.close();
      this.#tiles.delete(stalest);
    }
    this.loaded();
  }
}

// Along one axis: the tiles of a level `pixels` long that show on screen, with edges on whole pixels, which leaves no seams.
function spans(pixels, start, length, screen) {
  const edge = (index) => Math.round(start + (Math.min(index * SIDE, pixels) * length) / pixels);
  return Array.from({ length: Math.ceil(pixels / SIDE) }, (_, index) => ({ index, from: edge(index), to: edge(index + 1) }))
    .filter(({ from, to }) => to > 0 && from < screen);
}
