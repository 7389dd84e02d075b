// What is drawn on a plan. Each takes the plan's `frame`.

import { h } from "../dom.js";
import { on } from "../floors.js";
import { state } from "../state.js";

const COLOURS = 7;
const LABEL_PX = 16;

export const colour = (index) => `colour-${index % COLOURS}`;
export const deviceColour = (device) => colour(state.live.devices.indexOf(device));
const line = (frame, points) => points.map((point, index) => `${index ? "L" : "M"}${frame.at(point)}`).join("");

export function Points(frame, floor) {
  return h.path({
    class: "points",
    d: state.survey.points
      .filter(on(floor))
      .map((point) => `M${frame.at(point)}h0`)
      .join(""),
  });
}

export function Pin(frame, point, text, kind = "pin") {
  const [x, y] = frame.at(point);
  return h.g({ class: kind }, h.circle({ cx: x, cy: y, r: 10 }), text && h.text({ x, y: y + 4.5 }, text));
}

export function Path(frame, points) {
  return [h.path({ class: "walk", d: line(frame, points) }), points.length > 0 && Pin(frame, points.at(-1))];
}

// Four bands of error, in round metres around the site's own median.
export function errorBands() {
  const errors = state.survey.coverage
    .flatMap((floor) => floor.cells.map((cell) => cell[2]))
    .filter((error) => error !== null);
  if (!errors.length) return [];
  const median = errors.sort((a, b) => a - b)[errors.length >> 1];
  const step = [0.5, 1, 2, 5, 10, 20, 50].find((each) => 2.5 * each >= median) ?? 100;
  return [step, 2 * step, 3 * step];
}

export const coverageOf = (floor) => state.survey.coverage.find(on(floor));
const outlines = new WeakMap();

export function Errors(frame, floor) {
  const coverage = coverageOf(floor);
  if (!coverage) return null;
  if (!outlines.has(coverage)) {
    const [bands, side, paths] = [errorBands(), coverage.cell_m, ["", "", "", ""]];
    for (const [x, y, error] of coverage.cells) {
      paths[bands.filter((limit) => error > limit).length] +=
        `M${x - side / 2} ${y - side / 2}h${side}v${side}h${-side}z`;
    }
    outlines.set(coverage, paths);
  }
  const transform = `translate(${frame.at({ x: 0, y: 0 })}) scale(${frame.scale} ${-frame.scale}) rotate(${(-frame.turn * 180) / Math.PI})`;
  const bands = outlines.get(coverage).map((d, band) => h.path({ class: `band-${band}`, d }));
  return h.g({ "clip-path": "url(#picture)" }, h.g({ class: "errors", transform }, bands));
}

export function Devices(frame, devices, floor) {
  const dots = devices.map((device) => frame.at({ x: device.position[0], y: device.position[1] }));
  const taken = dots.map(([x, y]) => ({ left: x - 7, top: y, width: 14 }));
  return devices.map((device, index) => {
    const [x, y] = dots[index];
    const name = device.name.length > 16 ? `${device.name.slice(0, 15)}…` : device.name;
    const width = 7.5 * name.length;
    const left = x + 10 + width < frame.size.width ? x + 10 : x - 10 - width;
    // A name that finds no free line is left to the list, which has the same colours.
    const isFree = (top) =>
      taken.every(
        (box) => Math.abs(box.top - top) >= LABEL_PX || left > box.left + box.width || box.left > left + width,
      );
    const top = [0, 0.5, -0.5, 1, -1, 1.5, -1.5, 2, -2, 3, -3].map((lines) => y + lines * LABEL_PX).find(isFree);
    if (top !== undefined) taken.push({ left, top, width });
    return h.g(
      { class: `device ${deviceColour(device)}` },
      devices.length <= 10 && h.circle({ class: "radius", cx: x, cy: y, r: device.radius_m * frame.scale }),
      h.path({
        class: "trail",
        d: line(frame, device.trail.map(([, x, y, floor, building]) => ({ x, y, floor, building })).filter(on(floor))),
      }),
      h.circle({ class: "dot", cx: x, cy: y, r: 7 }),
      top !== undefined && h.text({ x: left, y: top + 4 }, name),
    );
  });
}
