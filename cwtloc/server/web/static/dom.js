// Components return descriptions of elements. `show` changes only what differs, so focus and typing survive.

const SVG = "http://www.w3.org/2000/svg";
const PROPERTIES = new Set(["value", "checked"]);

// `h.p({ class: "note" }, "text")` describes an element. Its attributes may be left out.
/** @type {Record<string, (...parts: any[]) => object>} */
export const h = new Proxy({}, { get: (_, tag) => describe.bind(null, tag) });

function describe(tag, ...parts) {
  const hasAttributes = parts[0]?.constructor === Object && !parts[0].tag;
  return { tag, attributes: hasAttributes ? parts.shift() : {}, children: described(parts) };
}

// An absent child keeps its slot as empty text, so that its siblings stay the same elements.
const described = (children) =>
  children.flat(Infinity).map((child) => (child?.tag ? child : child ? String(child) : ""));

export function show(parent, ...children) {
  const wanted = described(children);
  wanted.forEach((child, index) => {
    let node = parent.childNodes[index];
    if (!node || !matches(node, child)) {
      const made = create(parent, child);
      node ? node.replaceWith(made) : parent.append(made);
      node = made;
    }
    if (child.tag) update(node, child);
    else if (node.data !== child) node.data = child;
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function matches(node, child) {
  if (!child.tag) return node.nodeType === Node.TEXT_NODE;
  return node.shown?.tag === child.tag && node.shown.attributes.key === child.attributes.key;
}

function create(parent, child) {
  if (!child.tag) return document.createTextNode(child);
  const isDrawn = child.tag === "svg" || parent.namespaceURI === SVG;
  const node = isDrawn ? document.createElementNS(SVG, child.tag) : document.createElement(child.tag);
  child.attributes.made?.(node);
  return node;
}

function update(node, child) {
  const before = node.shown?.attributes ?? {};
  node.shown = child;
  show(node, child.children); // first, since a select's value needs its options
  for (const name of new Set([...Object.keys(before), ...Object.keys(child.attributes)])) {
    const value = child.attributes[name];
    if (name === "key" || name === "made") continue;
    if (PROPERTIES.has(name) && child.tag !== "progress") {
      if (node[name] !== value) node[name] = value ?? "";
    } else if (value === before[name]) continue;
    else if (name.startsWith("on")) node[name] = value;
    else if (name === "style")
      node.style.cssText = value ?? ""; // the attribute would break the page's policy
    else if (value == null || (value === false && !name.startsWith("aria-"))) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
}
