// Talking to the server and building elements. Names only ever go into the page as text nodes.

export const state = { family: "", tab: "live", live: null, survey: null };
export const byId = (id) => document.getElementById(id);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#b0578c", "#9c6d00", "#333333"];
export const colourOf = (device) => COLOURS[state.live.devices.indexOf(device) % COLOURS.length];

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Rebuilds only when the data has changed, so that a refresh never steals a tap or closes a list.
const shown = new WeakMap();
export function fill(container, items, build) {
  const key = JSON.stringify([state.family, items]);
  if (shown.get(container) === key) return;
  shown.set(container, key);
  const chosen = container.value;
  container.replaceChildren(...items.map(build));
  if (items.includes(chosen)) container.value = chosen;
}

export const fillOptions = (container, names) => fill(container, names, (name) => new Option(name, name));

export const url = (path, values = {}) => `app/${path}?${new URLSearchParams({ family: state.family, ...values })}`;

export async function get(path) {
  const reply = await fetch(url(path), { signal: AbortSignal.timeout(15000) });
  if (!reply.ok) throw new Error(reply.statusText);
  return reply.json();
}

let toastTimer;
export function toast(message, failed = false) {
  Object.assign(byId("toast"), { textContent: message, hidden: false, className: failed ? "failed" : "" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), 5000);
}

// Sends a change, shows the reply, and asks for a refresh. Resolves to whether it worked.
export async function send(address, options) {
  const reply = await fetch(address, options)
    .then((response) => response.json())
    .catch(() => ({ success: false, message: "The server did not answer." }));
  if (reply.message !== "ok") toast(reply.message, !reply.success);
  dispatchEvent(new Event("changed"));
  return reply.success;
}

export const post = (path, body = {}) =>
  send(`app/${path}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ family: state.family, ...body }),
  });

export function onSubmit(id, handle) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    handle(Object.fromEntries(new FormData(event.target)));
  };
}

export function age(seconds) {
  if (seconds < 90) return `${Math.max(0, Math.round(seconds))} s ago`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min ago` : `${Math.round(seconds / 3600)} h ago`;
}

export function levelName({ building, floor }) {
  return [building && `building ${building}`, floor && `floor ${floor}`].filter(Boolean).join(", ");
}
