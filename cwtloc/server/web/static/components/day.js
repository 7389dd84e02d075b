// A device's rooms through the day.

import { h } from "../dom.js";
import { DAY_POLL_MS, now } from "../server.js";
import { state } from "../state.js";
import { clock, duration } from "../words.js";
import { More } from "./basics.js";
import { colour } from "./marks.js";

const MOST_LISTED = 30;

function nameOf(stay) {
  const namesakes = state.survey.rooms.filter((room) => room.room === stay.location.toLowerCase());
  return stay.location === "?"
    ? "unknown"
    : namesakes.length > 1
      ? `${stay.location}, floor ${stay.floor}`
      : stay.location;
}

export function Day(device) {
  const stays = state.days[device.name]?.stays.map((stay) => ({ ...stay }));
  if (!stays?.length) return null;
  const isOngoing = 1000 * device.last_seen - stays.at(-1).to_ms < 2 * DAY_POLL_MS;
  if (stays.at(-1).location === device.location && isOngoing)
    stays.at(-1).to_ms = Math.max(stays.at(-1).to_ms, 1000 * device.last_seen);
  const start = stays[0].from_ms;
  const share = (ms) => `${(100 * ms) / Math.max(1, 1000 * now() - start)}%`;
  const everyone = [...new Set(Object.values(state.days).flatMap((day) => day.stays.map(nameOf)))].sort();
  const colourOf = (name) => (name === "unknown" ? "colour-none" : colour(everyone.indexOf(name)));
  const totals = new Map();
  for (const stay of stays) totals.set(nameOf(stay), (totals.get(nameOf(stay)) ?? 0) + stay.to_ms - stay.from_ms);
  const bars = stays.map((stay) =>
    h.rect({
      class: colourOf(nameOf(stay)),
      x: share(stay.from_ms - start),
      width: share(stay.to_ms - stay.from_ms),
      height: "100%",
    }),
  );
  const longest = [...totals].sort((a, b) => b[1] - a[1]).slice(0, 7);
  const key = longest.map(([name, ms]) => h.span(h.i({ class: colourOf(name) }), `${name} ${duration(ms / 1000)}`));
  const listed = stays
    .slice(-MOST_LISTED)
    .reverse()
    .map((stay) => h.li(`${clock(stay.from_ms)} to ${clock(stay.to_ms)}: ${nameOf(stay)}`));
  return h.div(
    { class: "day" },
    h.svg({ role: "img", "aria-label": `The rooms of ${device.name} today` }, bars),
    h.p({ class: "key" }, key),
    More(
      `Today, since ${clock(start)}`,
      h.ul(listed),
      stays.length > MOST_LISTED && `The last ${MOST_LISTED} of ${stays.length} stays.`,
    ),
  );
}
