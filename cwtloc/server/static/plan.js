// The floor plan. The drawing's units are metres, with y negated because SVG's runs downward.

import { byId, colourOf, element, fill, levelName, onSubmit, post, send, state, toast, url } from "./common.js";

const svg = byId("plan");
const keyOf = (level) => JSON.stringify([level.building ?? "", level.floor ?? ""]);
const background = shape("image", { preserveAspectRatio: "none" });
const marks = shape("g");
svg.append(background, marks);

let chosenKey = null; // null follows the first device that has a position
let level = null;
let ruler = null; // the first end of a known distance, while measuring

function shape(tag, attributes = {}, ...children) {
  const made = document.createElementNS(svg.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function bounds(places) {
  if (level.width_m) return [level.left_m, level.bottom_m, level.width_m, level.width_m * level.aspect];
  const [xs, ys] = ["x", "y"].map((axis) => places.map((place) => place[axis]));
  const [left, bottom] = [xs, ys].map((values) => 5 * Math.floor(Math.min(...values) / 5 - 0.5));
  const [right, top] = [xs, ys].map((values) => 5 * Math.ceil(Math.max(...values) / 5 + 0.5));
  return [left, bottom, right - left, top - bottom];
}

export function drawPlan() {
  const placed = state.live.devices.filter((device) => device.x !== null);
  const points = state.survey?.points ?? [];
  const levels = new Map([...points, ...placed, ...state.live.plans].map((item) => [keyOf(item), item]));
  const key = [chosenKey, placed[0] && keyOf(placed[0]), ...levels.keys()].find((each) => levels.has(each));
  level = levels.get(key);
  const chips = levels.size > 1 ? [...levels.keys()].sort() : [];
  fill(byId("floors"), chips.map((each) => [each, each === key]), ([each, current]) => {
    const choose = () => ((chosenKey = each), drawPlan());
    return element("button", { ariaCurrent: String(current), onclick: choose }, levelName(levels.get(each)) || "no floor");
  });
  svg.toggleAttribute("hidden", !level);
  showScale();
  if (!level) return;

  const here = (item) => keyOf(item) === key;
  const [left, bottom, width, height] = bounds([...placed, ...points].filter(here));
  svg.setAttribute("viewBox", `${left} ${-bottom - height} ${width} ${height}`);
  svg.classList.toggle("tappable", state.tab !== "live" || ruler !== null);
  const href = level.width_m ? url("plan", { ...planName(), v: level.uploaded }) : "data:,";
  background.setAttribute("visibility", level.width_m ? "visible" : "hidden");
  for (const [name, value] of Object.entries({ x: left, y: -bottom - height, width, height, href })) {
    if (background.getAttribute(name) !== String(value)) background.setAttribute(name, value);
  }

  const pixel = 1 / (svg.getScreenCTM()?.a || 1);
  const dot = ({ x, y }, radius, attributes) => shape("circle", { cx: x, cy: -y, r: radius, ...attributes });
  const targets = [...state.live.devices.map((device) => device.recording), ruler].filter((target) => target?.x !== undefined);
  marks.replaceChildren(
    ...(state.tab === "record" || !level.width_m ? points.filter(here) : []).map((point) => dot(point, 3 * pixel, { fill: "#8b96a1" })),
    ...targets.filter(here).map((target) => dot(target, 9 * pixel, { fill: "none", stroke: "#d55e00", "stroke-width": 3 * pixel })),
    ...placed.filter(here).map((device) => {
      const onLeft = device.x < left + width / 2;
      const label = { x: device.x + (onLeft ? 10 : -10) * pixel, y: -device.y + 4 * pixel, "text-anchor": onLeft ? "start" : "end" };
      return shape(
        "g",
        { class: "device", fill: colourOf(device) },
        dot(device, device.radius_m, { "fill-opacity": 0.15, class: "radius" }),
        dot(device, 6 * pixel),
        // Browsers draw tiny font sizes badly, so the text is sized in pixels and scaled to metres.
        shape("text", { "text-anchor": label["text-anchor"], "font-size": 13, "stroke-width": 3, transform: `translate(${label.x} ${label.y}) scale(${pixel})` }, device.name),
      );
    }),
  );
}

const planName = () => ({ building: level.building ?? "", floor: level.floor ?? "" });
const scaleOf = ({ width_m, left_m, bottom_m }) => ({ width_m, left_m, bottom_m });

let scaleShown;
function showScale() {
  const form = byId("scale");
  form.hidden = !level?.width_m;
  if (form.hidden || scaleShown === JSON.stringify(level)) return;
  scaleShown = JSON.stringify(level);
  for (const [name, value] of Object.entries(scaleOf(level))) form.elements[name].value = Number(value.toFixed(3));
}

function measure(spot) {
  if (ruler.x === undefined) {
    ruler = spot;
    return drawPlan();
  }
  const drawn = Math.hypot(spot.x - ruler.x, spot.y - ruler.y);
  ruler = null;
  const metres = Number(prompt("How many metres apart are those two points?")?.replace(",", "."));
  if (!(metres > 0 && drawn > 0)) return toast("The scale is unchanged: it needs two points and a distance.", true);
  post("scale-plan", { ...planName(), ...scaleOf(level), width_m: (level.width_m * metres) / drawn });
}

export function onTap(handle) {
  svg.onclick = (event) => {
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    const spot = { x: Number(point.x.toFixed(2)), y: Number((-point.y).toFixed(2)), ...planName() };
    if (ruler || state.tab !== "live") chosenKey = keyOf(spot);
    if (ruler) measure(spot);
    else handle(spot);
  };
}

byId("measure").onclick = () => {
  ruler = {};
  toast("Tap both ends of a distance that you know.");
  svg.scrollIntoView({ block: "center" });
};

onSubmit("scale", (values) => post("scale-plan", { ...planName(), ...values, left_m: Number(values.left_m), bottom_m: Number(values.bottom_m) }));

onSubmit("upload", async ({ image, ...values }) => {
  const key = keyOf({ building: values.building.trim(), floor: values.floor.trim() });
  if (state.live.plans.some((plan) => keyOf(plan) === key) && !confirm("Replace this floor's plan?")) return;
  if (await send(url("plan", values), { method: "PUT", body: image })) chosenKey = key;
});
