// What the page knows. Whatever a reload should keep is in the URL.

export const state = {
  live: null, // /app/live
  survey: null, // /app/survey, of the same family
  addresses: null,
  /** @type {Record<string, { stays: any[], location: string, at: number }>} */
  days: {}, // stays, by device
  offline: null, // why the last request failed
  toast: null,
  /** @type {Record<string, any>} */
  draft: {}, // taps and typing, until the view changes
};

export const isOwner = document.body.dataset.role === "owner";

/** @type {Record<string, string | null>} */
export const view = new Proxy({}, { get: (_, name) => new URLSearchParams(location.search).get(String(name)) });

let draw = () => {};
let isDue = false;

export function onChange(handle) {
  draw = handle;
}

export function changed(values = {}) {
  Object.assign(state, values);
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    draw();
  });
}

export function setDraft(values) {
  changed({ draft: { ...state.draft, ...values } });
}

export function link(values) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(values)) value === null ? query.delete(name) : query.set(name, value);
  return `?${query}`;
}

// Opens another view, which Back leaves again.
export function go(values) {
  if (values.tab || values.tool) state.toast = null; // its Undo must not lie over the next thing to tap
  if (link(values) !== location.search) history.pushState(null, "", link(values));
  arrived();
}

// Changes this view.
export function adjust(values) {
  history.replaceState(null, "", link(values));
  changed();
}

function arrived() {
  // Another family's rows must never be on show, however slow the link.
  if (state.live?.family && view.family !== state.live.family)
    Object.assign(state, { live: null, survey: null, days: {}, toast: null });
  changed({ draft: {} });
}

addEventListener("popstate", arrived);
