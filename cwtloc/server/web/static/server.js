// Talking to the server.

import { adjust, changed, go, isOwner, state, view } from "./state.js";

const POLL_MS = 1000;
export const DAY_POLL_MS = 15_000;
const PATIENCE_MS = 20_000;
export const MOST_DAYS = 12;

export const url = (path, query = {}) => `app/${path}?${new URLSearchParams(query)}`;

export class OutOfReach extends Error {}

export async function request(address, options = {}) {
  let response;
  let reply;
  try {
    response = await fetch(address, {
      signal: AbortSignal.timeout(options.method ? 10 * PATIENCE_MS : PATIENCE_MS),
      ...options,
    });
    reply = await response.json();
  } catch {
    throw new OutOfReach("The server is not answering.");
  }
  if (!response.ok) throw new Error(reply.message);
  return reply;
}

export function post(path, body, query, options) {
  return request(url(path, query), {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    ...options,
  });
}

// The server's clock, judged by the quickest of the last few replies.
let timings = [];
const ownClock = () => Date.now() / 1000;
export const now = () =>
  ownClock() + (timings.reduce((best, each) => (each.took < best.took ? each : best), timings[0])?.offset ?? 0);

let asked = 0;
let answered = 0;
export async function refresh() {
  const [family, number, sent] = [view.family, ++asked, ownClock()];
  try {
    const live = await request(url("live", { family: family ?? "" }));
    timings = [...timings.slice(-9), { took: ownClock() - sent, offset: live.now - (sent + ownClock()) / 2 }];
    if (family !== view.family || number < answered) return;
    answered = number;
    if (live.family !== family) adjust({ family: live.family });
    changed({ live, offline: null });
    for (const load of isOwner ? [loadSurvey, loadDays, loadAddresses] : [loadSurvey]) load();
  } catch (error) {
    changed({ offline: error.message });
  }
}

// Opens a view that needs other data.
export function open(values) {
  go(values);
  refresh();
}

// At most one at a time, and tried again at the next poll.
function loader(load) {
  let isBusy = false;
  return async () => {
    if (isBusy) return;
    isBusy = true;
    await load().catch(() => {});
    isBusy = false;
  };
}

const loadSurvey = loader(async () => {
  const { family, stamp } = state.live;
  const recordings = view.recordings ?? 10;
  if (!family || state.survey?.stamp === `${stamp} ${recordings}`) return;
  const survey = await request(url(isOwner ? "survey" : "site", { family, recordings }));
  if (state.live?.family === family) changed({ survey: { ...survey, stamp: `${stamp} ${recordings}` } });
});

export const midnightMs = () => new Date(1000 * now()).setHours(0, 0, 0, 0);

const loadDays = loader(async () => {
  const { family, devices } = state.live;
  if ((view.tab ?? "live") !== "live") return;
  for (const { name, location } of devices.filter(
    (device, number) => number < MOST_DAYS || device.name === view.follow,
  )) {
    if (state.days[name]?.at > Date.now() - DAY_POLL_MS && state.days[name].location === location) continue;
    const stays = await request(url("day", { family, device: name, since: midnightMs() }));
    if (state.live?.family !== family) return;
    changed({ days: { ...state.days, [name]: { stays, location, at: Date.now() } } });
  }
});

let addressesAt = 0;
const loadAddresses = loader(async () => {
  if (state.addresses && addressesAt > Date.now() - DAY_POLL_MS) return;
  changed({ addresses: await request(url("addresses", { origin: location.origin })) });
  addressesAt = Date.now();
});

export async function poll() {
  setInterval(changed, POLL_MS); // ages go on while a request hangs
  for (;;) {
    if (!document.hidden) await refresh();
    await new Promise((resume) => setTimeout(resume, POLL_MS));
  }
}
