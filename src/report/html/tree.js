// Groups the parts of all panels into one tree, so that before and after share a place in it.

/**
 * @typedef {{bytes: number, tokens: number, repeats: number, repeatBytes: number}} Size
 * @typedef {Size & {kind: string, name: string, server: ?string, text: string}} Part
 * @typedef {object} Source
 * @property {string} name
 * @property {string} kind
 * @property {?Source} parent
 * @property {Map<string, Source>} children
 * @property {Size[]} sizes One for each panel.
 * @property {?(Part | undefined)[]} parts One for each panel; null in a group.
 */

/**
 * @param {{parts: Part[]}[]} panels
 * @returns {Source}
 */
export function grow(panels) {
  const source = (name, kind, parent) => {
    const sizes = panels.map(() => ({ bytes: 0, tokens: 0, repeats: 0, repeatBytes: 0 }));
    return { name, kind, parent, sizes, children: new Map(), parts: null };
  };
  const child = (parent, role, name, kind) => {
    const key = `${role} ${name}`;
    if (!parent.children.has(key)) parent.children.set(key, source(name, kind, parent));
    return parent.children.get(key);
  };
  const root = source("Request", "", null);
  for (const [side, panel] of panels.entries()) {
    for (const part of panel.parts) {
      const { kind, name, server } = part;
      let node = root;
      if (kind !== "framing" && kind !== "unknown") node = child(node, "kind", kind, kind);
      if (server && kind.endsWith("tool")) node = child(node, "server", `MCP ${server}`, kind);
      node = child(node, "part", name, kind);
      node.parts ??= [];
      node.parts[side] = part;
      for (const { sizes } of lineage(node)) {
        for (const measure of Object.keys(sizes[side])) sizes[side][measure] += part[measure];
      }
    }
  }
  return root;
}

/** @type {(node: Source) => Source[]} The way from the root to this node. */
export const lineage = (node) => (node.parent ? [...lineage(node.parent), node] : [node]);
