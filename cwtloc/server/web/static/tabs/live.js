// Who is where.

import { Chips, Note } from "../components/basics.js";
import { floorChoices } from "../components/choices.js";
import { Day } from "../components/day.js";
import { deviceColour, Devices, Points } from "../components/marks.js";
import { canDraw, Plan } from "../components/plan.js";
import { h } from "../dom.js";
import { chosenFloor, floorOf, floors, on, planOf } from "../floors.js";
import { go, state, view } from "../state.js";
import { ago, counted, floorName, percent } from "../words.js";

function answer(device) {
  if (device.status === "away") return ["away"];
  if (!state.live.has_model)
    return ["scanning", `Hears ${counted(device.heard, "access point")}; there is no model yet`];
  if (device.status !== "ok")
    return ["unknown", "Its scan is too unlike any recorded place: it may be outside, or in a room to record"];
  const hasRoom = state.survey.rooms.some((room) => room.room);
  return [
    device.location,
    [hasRoom && `${percent(device.confidence)} sure`, device.radius_m && `within ${device.radius_m.toFixed(1)} m`]
      .filter(Boolean)
      .join(", "),
  ];
}

function DeviceRow(device) {
  const [where, detail] = answer(device);
  const follow = () => go({ follow: device.name, building: null, floor: null });
  return h(
    "li",
    { key: device.name },
    h(
      "button",
      { type: "button", class: "who", "aria-pressed": device.name === view.follow, onclick: follow },
      h("span", null, h("i", { class: deviceColour(device) }), device.name),
      h("strong", null, where),
      h(
        "small",
        null,
        device.status === "away" ? `Last scan ${ago(device.last_seen)}` : `${detail} · ${ago(device.last_seen)}`,
      ),
    ),
    device.label &&
      device.status !== "away" &&
      Note(`Its scanner is in learning mode, and labels its scans “${device.label}”.`),
    Day(device),
  );
}

function Groups(placed) {
  const groups = floors().map((floor) => [floorName(floor) || "Located", placed.filter(on(floor))]);
  groups.push([
    state.live.has_model ? "Not located" : "Devices",
    state.live.devices.filter((device) => !placed.includes(device)),
  ]);
  return groups
    .filter(([, devices]) => devices.length)
    .map(([name, devices]) =>
      h(
        "section",
        { class: "card", key: name },
        h("h2", null, name),
        h("ul", { class: "devices" }, devices.map(DeviceRow)),
      ),
    );
}

export function Live() {
  const placed = state.live.devices.filter((device) => device.status === "ok");
  const followed = placed.find((device) => device.name === view.follow) ?? placed[0];
  const floor = chosenFloor() ?? (followed && floorOf(followed)) ?? floors().find(canDraw);
  if (!floors().some(canDraw)) return h("div", { class: "stack" }, Groups(placed));
  const here = placed.filter(on(floor));
  const count = (each) => (placed.some(on(each)) ? ` (${placed.filter(on(each)).length} here)` : "");
  const choices =
    floors().length > 1
      ? [
          ...floorChoices(floor, count),
          ...(chosenFloor() && followed
            ? [[`Follow ${followed.name}`, false, () => go({ building: null, floor: null })]]
            : []),
        ]
      : [];
  const marks = (frame) => [
    !planOf(floor) && Points(frame, floor),
    Devices(
      frame,
      here.filter((device) => device.position),
      floor,
    ),
  ];
  return h(
    "div",
    { class: "beside" },
    h(
      "div",
      null,
      Chips("Floor", choices),
      canDraw(floor) ? Plan(floor, marks) : Note("This floor has no plan."),
      canDraw(floor) &&
        here.some((device) => !device.position) &&
        Note("A device has a dot only in rooms where you have recorded points or a walk."),
    ),
    h("div", { class: "stack" }, Groups(placed)),
  );
}
