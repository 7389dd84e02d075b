// The key to a plan's colours, and where to record next.

import { h } from "../dom.js";
import { planOf, isOnPicture } from "../floors.js";
import { Note } from "./basics.js";
import { coverageOf, errorBands, Errors, Pin, Points } from "./marks.js";

const spotsOn = (floor) =>
  (coverageOf(floor)?.spots ?? []).filter((spot) => !planOf(floor) || isOnPicture(planOf(floor), spot));

export const CoverageMarks = (frame, floor) => [
  Errors(frame, floor),
  Points(frame, floor),
  spotsOn(floor).map((spot, index) => Pin(frame, spot, index + 1, "spot")),
];

export function CoverageKey(floor) {
  if (!coverageOf(floor)) return null;
  const [bands, spots] = [errorBands(), spotsOn(floor)];
  const names = bands.length ? [...bands.map((limit) => `≤ ${limit} m`), "more"] : ["covered"];
  return h(
    "div",
    null,
    h(
      "p",
      { class: "key" },
      bands.length > 0 && "Expected error:",
      names.map((name, band) => h("span", null, h("i", { class: `band-${band}` }), name)),
    ),
    Note(
      "Dots are recorded scans; uncoloured parts are not covered. ",
      spots.length > 0 && "Record next at the numbers:",
    ),
    spots.length > 0 &&
      h(
        "ol",
        { class: "note" },
        spots.map((spot) => h("li", null, spot.why)),
      ),
  );
}
