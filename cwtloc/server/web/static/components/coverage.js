// The key to a plan's colours, and where to record next.

import { h } from "../dom.js";
import { distance, fromPicture, on, planOf } from "../floors.js";
import { state } from "../state.js";
import { Note } from "./basics.js";
import { coverageOf, Errors, errorBands, Pin, Points } from "./marks.js";

const SPOTS = 3;
const GRID = 12; // candidates along each side of the picture
const LEAST_GAP_M = 2;

// The places on the picture that lie furthest from some points, and from each other.
export function widestGaps(floor, taken, most, leastM) {
  const [plan, spots] = [planOf(floor), []];
  if (!plan || !taken.length) return [];
  const steps = Array.from({ length: GRID - 2 }, (_, step) => ((step + 1.5) / GRID) * plan.width_m);
  const candidates = steps.flatMap((across) => steps.map((up) => fromPicture(plan, [across, up * plan.aspect])));
  const gaps = candidates.map((each) => ({ ...each, gap: Math.min(...taken.map((point) => distance(each, point))) }));
  const room = (each) => Math.min(each.gap, ...spots.map((spot) => distance(each, spot)));
  while (spots.length < most) {
    const widest = gaps.reduce((best, each) => (room(each) > room(best) ? each : best));
    if (room(widest) < leastM) break;
    spots.push(widest);
  }
  return spots;
}

const spotsOn = (floor) => widestGaps(floor, state.survey.points.filter(on(floor)), SPOTS, LEAST_GAP_M);

export const CoverageMarks = (frame, floor) => [
  Errors(frame, floor),
  Points(frame, floor),
  spotsOn(floor).map((spot, index) => Pin(frame, spot, index + 1, "spot")),
];

export function CoverageKey(floor) {
  if (!state.survey.points.some(on(floor))) return null;
  const [bands, spots] = [errorBands(), spotsOn(floor)];
  const names = bands.length ? [...bands.map((limit) => `≤ ${limit} m`), "more"] : ["covered"];
  return h.div(
    h.p(
      { class: "key" },
      bands.length > 0 && "Expected error:",
      coverageOf(floor) && names.map((name, band) => h.span(h.i({ class: `band-${band}` }), name)),
    ),
    Note(
      "Dots are recorded scans; uncoloured parts are not covered. ",
      spots.length > 0 && `Record next at the numbers, which are up to ${spots[0].gap.toFixed(0)} m from any scan.`,
    ),
  );
}
