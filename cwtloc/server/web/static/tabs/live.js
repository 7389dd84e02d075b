// Who is where.

import { Chips, Field, Note } from "../components/basics.js";
import { floorChoices } from "../components/choices.js";
import { Day } from "../components/day.js";
import { Devices, deviceColour, Points } from "../components/marks.js";
import { canDraw, Plan } from "../components/plan.js";
import { ReceiverMarks } from "../components/receivers.js";
import { h } from "../dom.js";
import { chosenFloor, floorOf, floors, on, planOf } from "../floors.js";
import { go, isOwner, setDraft, state, view } from "../state.js";
import { ago, counted, floorName, percent } from "../words.js";

const METHODS = {
  nearest: "by the nearest receiver",
  positions: "by the receivers' positions",
  survey: "by your recordings",
};

const roomName = (place) => [...new Set([place.location, floorName(place)])].filter(Boolean).join(", ");

// [the heading that it is listed under, what is said of it]
function described(device) {
  const { status, last_room: last } = device;
  const before = last && `Last in ${roomName(last)}, ${ago(last.time)}`;
  if (status === "away") return ["Away", before ?? `Last scan ${ago(device.last_seen)}`];
  if (device.method === "scanner" && !state.live.has_own_model)
    return [
      "Scanning",
      `Hears ${counted(device.heard, "access point")}; there is no model yet · ${ago(device.last_fresh)}`,
    ];
  const unlike = "Its scan is too unlike any recorded place: it may be outside, or in a room to record";
  if (status !== "ok") return ["Not located", [unlike, before].filter(Boolean).join(". ")];
  const sure = device.is_moving ? "may be leaving" : `${percent(device.confidence)} sure`;
  const parts = [
    state.survey.rooms.some((room) => room.room) && sure,
    device.radius_m && `within ${device.radius_m.toFixed(1)} m`,
  ];
  return [roomName(device), [...parts, METHODS[device.method], ago(device.last_fresh)].filter(Boolean).join(" · ")];
}

function DeviceRow(device) {
  const follow = () => go({ follow: device.name, building: null, floor: null });
  const learning = device.label && `Its scanner is in learning mode, and labels its scans “${device.label}”.`;
  return h.li(
    { key: device.name },
    h.button(
      { type: "button", class: "who", "aria-pressed": device.name === view.follow, onclick: follow },
      h.strong(h.i({ class: deviceColour(device) }), device.name),
      h.small(described(device)[1]),
    ),
    device.status !== "away" && Note(device.hint ?? learning),
    isOwner && Day(device),
  );
}

function ByRoom(devices) {
  const rank = (device) => `${["ok", "unknown", "away"].indexOf(device.status)} ${described(device)[0]}`;
  const sorted = devices.toSorted((a, b) => rank(a).localeCompare(rank(b), "en", { numeric: true }));
  const search = h.input({
    type: "search",
    value: state.draft.search ?? "",
    oninput: (event) => setDraft({ search: event.target.value }),
  });
  return h.div(
    { class: "stack" },
    (state.live.devices.length > 1 || !isOwner) && Field("Find a device or a room", search),
    !devices.length && Note("Nothing matches that."),
    [...new Set(sorted.map((device) => described(device)[0]))].map((name) => {
      const here = sorted.filter((device) => described(device)[0] === name);
      return h.section({ class: "card room", key: name }, h.h2(name), h.ul({ class: "devices" }, here.map(DeviceRow)));
    }),
  );
}

function matches(device) {
  const text = [device.name, described(device)[0], device.status !== "ok" && device.last_room?.location];
  return text
    .filter(Boolean)
    .join("\n")
    .toLowerCase()
    .includes((state.draft.search ?? "").trim().toLowerCase());
}

export function Live() {
  const found = state.live.devices.filter(matches);
  const placed = found.filter((device) => device.status === "ok");
  const followed = placed.find((device) => device.name === view.follow) ?? placed[0];
  const floor = chosenFloor() ?? (followed && floorOf(followed)) ?? floors().find(canDraw);
  if (!floors().some(canDraw)) return ByRoom(found);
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
    ReceiverMarks(frame, floor),
    Devices(
      frame,
      here.filter((device) => device.position),
      floor,
    ),
  ];
  return h.div(
    { class: "beside" },
    h.div(
      Chips("Floor", choices),
      canDraw(floor) ? Plan(floor, marks) : Note("This floor has no plan."),
      canDraw(floor) &&
        here.some((device) => !device.position) &&
        Note(
          "A recorded room has dots only if you recorded points or a walk in it. Other rooms need placed receivers.",
        ),
    ),
    ByRoom(found),
  );
}
