// Building elements. Strings only ever become text nodes and attribute values, so a file's name stays text.

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

const drawnFrom = new WeakMap();

// Rebuilds a container only when its data changed, and hands the keyboard's focus on to the new elements.
export function fill(container, data, build) {
  const signature = JSON.stringify(data);
  if (drawnFrom.get(container) === signature) return;
  drawnFrom.set(container, signature);
  const focused = container.contains(document.activeElement) && document.activeElement.id;
  container.replaceChildren(...data.map(build));
  if (focused) byId(focused)?.focus();
}

// Leaves equal text alone, which a screen reader would otherwise say again.
export function say(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
