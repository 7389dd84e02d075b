// Numbers, times and places in words.

import { now } from "./server.js";

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;

export function duration(seconds) {
  if (seconds < 90) return `${Math.max(0, Math.round(seconds))} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.round(seconds / 360) / 10} h` : `${Math.round(seconds / 86_400)} days`;
}

export const ago = (time) => `${duration(now() - time)} ago`;
export const clock = (ms) => new Date(ms).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit" });
export const date = (ms) => new Date(ms).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

// The start or the end of the minute that a time field holds.
export const minuteMs = (text, isEnd = false) => Math.max(0, new Date(text).getTime()) + (isEnd ? 59_999 : 0);

export const floorName = ({ building, floor }) => [building, floor && `floor ${floor}`].filter(Boolean).join(", ");
export const placeName = (place) => [place.room ?? "positions", floorName(place)].filter(Boolean).join(", ");

// Decimal commas are as good as points.
export const number = (text) => (String(text).trim() ? Number(String(text).replace(",", ".")) : NaN);
