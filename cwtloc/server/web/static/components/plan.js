// A floor plan that pans and zooms, by touch, mouse or keyboard. Marks are drawn in pixels, so they keep their size.

import { h } from "../dom.js";
import { anyPlanOf, fromPicture, keyOf, on, planOf, toPicture } from "../floors.js";
import { url } from "../server.js";
import { changed, state } from "../state.js";
import { floorName } from "../words.js";
import { Button } from "./basics.js";

const MOST_ZOOM = 30;
const TAP_PX = 8; // a finger that moves further is panning
const STEP_PX = 12;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const size = { width: 320, height: 240 };
const cameras = new Map(); // by floor: the zoom, and the shift in pixels at zoom 1
const fingers = new Map();
let travelled = 0;
let usesKeys = false;

const watcher = new ResizeObserver((entries) => {
  for (const { contentRect } of entries.filter((entry) => entry.contentRect.width))
    Object.assign(size, { width: contentRect.width, height: contentRect.height });
  changed();
});

// [left, bottom, width, height]: the picture, and any points beside it.
function extent(floor, plan, wide) {
  const corners = plan
    ? [
        [0, 0],
        [plan.width_m, plan.width_m * plan.aspect],
      ]
    : [];
  const points = plan && !wide ? [] : state.survey.points.filter(on(floor)).map((point) => toPicture(plan, point));
  const [xs, ys] = [0, 1].map((axis) => [...corners, ...points].map((point) => point[axis]));
  const margin = plan ? 0 : 2;
  const [left, bottom] = [Math.min(...xs) - margin, Math.min(...ys) - margin];
  return [left, bottom, Math.max(...xs) + margin - left, Math.max(...ys) + margin - bottom];
}

export const canDraw = (floor) => Boolean(floor && (planOf(floor) || state.survey.points.some(on(floor))));

// `marks` gets { at(point) → pixels, scale in pixels a metre, turn, size }. `onTap` gets a point in metres.
// `wide` is for lining up: it shows any picture, and the points beside it.
export function Plan(floor, marks, onTap, wide = false) {
  const plan = wide ? anyPlanOf(floor) : planOf(floor);
  const [left, bottom, width, height] = extent(floor, plan, wide);
  const key = `${state.live.family} ${keyOf(floor)}`;
  if (!cameras.has(key)) cameras.set(key, { zoom: 1, x: 0, y: 0 });
  const camera = cameras.get(key);
  const fitted = 0.96 * Math.min(size.width / width, size.height / height);
  const scale = () => fitted * camera.zoom;
  /** @param {number[]} point */
  const pixels = ([across, up]) => [
    size.width / 2 + (across - left - width / 2) * scale() + camera.x * camera.zoom,
    size.height / 2 - (up - bottom - height / 2) * scale() + camera.y * camera.zoom,
  ];
  const metres = (spot) => {
    const [x, y] = spot;
    const [originX, originY] = pixels([0, 0]);
    return fromPicture(plan, [(x - originX) / scale(), (originY - y) / scale()]);
  };
  const centre = [size.width / 2, size.height / 2];

  function pan(dx, dy) {
    const within = (value, most) => Math.max(-most, Math.min(most, value));
    camera.x = within(camera.x + dx / camera.zoom, (fitted * width) / 2);
    camera.y = within(camera.y + dy / camera.zoom, (fitted * height) / 2);
    changed();
  }

  function zoom(factor, about = centre) {
    const [x, y] = about;
    const before = camera.zoom;
    camera.zoom = Math.max(1, Math.min(MOST_ZOOM, before * factor));
    pan((x - centre[0]) * (1 - camera.zoom / before), (y - centre[1]) * (1 - camera.zoom / before));
  }

  const whole = () => changed(void Object.assign(camera, { zoom: 1, x: 0, y: 0 }));
  const [x, y] = pixels([0, plan ? plan.width_m * plan.aspect : 0]);
  const picture = plan && { x, y, width: plan.width_m * scale(), height: plan.width_m * plan.aspect * scale() };
  const bar = 10 ** Math.floor(Math.log10(120 / scale()));
  const help = `Arrow keys move it, plus and minus zoom${onTap ? ", and Enter taps at the cross" : ""}.`;
  const svg = h.svg(
    {
      key: "plan",
      class: onTap ? "tappable" : null,
      style: `aspect-ratio: ${Math.min(1.8, width / height)}`,
      tabindex: 0,
      role: "application",
      "aria-label": `Plan of ${floorName(floor) || "the site"}. ${help}`,
      made: (node) => watcher.observe(node),
      ...gestures({ pan, zoom, tap: (spot) => (onTap ? onTap(metres(spot), scale()) : null), centre }),
    },
    plan && h.image({ href: url("picture", { number: plan.picture }), ...picture, preserveAspectRatio: "none" }),
    h.clipPath({ id: "picture" }, h.rect(plan ? picture : { ...size })),
    h.g(marks({ at: (point) => pixels(toPicture(plan, point)), scale: scale(), turn: plan?.turn ?? 0, size })),
    h.g(
      { class: "ruler" },
      h.path({ d: `M10 ${size.height - 14}v5h${bar * scale()}v-5` }),
      h.text({ x: 10, y: size.height - 18 }, `${bar} m`),
    ),
    onTap && usesKeys && h.path({ class: "cross", d: `M${centre[0] - 12} ${centre[1]}h24m-12 -12v24` }),
  );
  const zooms = [
    Button("+", () => zoom(1.5), { "aria-label": "Zoom in" }),
    Button("−", () => zoom(1 / 1.5), { "aria-label": "Zoom out" }),
    Button("Fit", whole, { "aria-label": "Show the whole plan" }),
  ];
  return h.div({ class: "plan", key: "plan" }, svg, h.div({ class: "zooms" }, zooms));
}

function showCross(isShown) {
  usesKeys = isShown;
  changed();
}

function gestures({ pan, zoom, tap, centre }) {
  function spot(event) {
    const box = event.currentTarget.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }
  return {
    onpointerdown(event) {
      if (event.button) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      if (event.isPrimary) fingers.clear();
      travelled = fingers.size ? Infinity : 0;
      fingers.set(event.pointerId, spot(event));
      usesKeys = false;
    },
    onpointermove(event) {
      const [before, after] = [fingers.get(event.pointerId), spot(event)];
      if (!before) return;
      const other = [...fingers].find(([id]) => id !== event.pointerId)?.[1];
      const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
      if (travelled <= TAP_PX && apart(before, after) <= TAP_PX) return;
      travelled = Infinity;
      fingers.set(event.pointerId, after);
      pan((after[0] - before[0]) / fingers.size, (after[1] - before[1]) / fingers.size);
      if (other)
        zoom(apart(after, other) / (apart(before, other) || 1), [(after[0] + other[0]) / 2, (after[1] + other[1]) / 2]);
    },
    onpointerup(event) {
      if (fingers.delete(event.pointerId) && !travelled) tap(spot(event));
    },
    onpointercancel: (event) => fingers.delete(event.pointerId),
    onwheel(event) {
      event.preventDefault();
      zoom(1.2 ** -Math.sign(event.deltaY), spot(event));
    },
    onkeyup: () => showCross(true),
    onblur: () => showCross(false),
    onkeydown(event) {
      const step = event.shiftKey ? 5 * STEP_PX : STEP_PX;
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (ARROWS[event.key]) pan(-step * ARROWS[event.key][0], -step * ARROWS[event.key][1]);
      else if (["+", "=", "-"].includes(event.key)) zoom(event.key === "-" ? 1 / 1.5 : 1.5);
      else if (["Enter", " "].includes(event.key)) event.repeat || tap(centre);
      else return;
      event.preventDefault();
    },
  };
}
