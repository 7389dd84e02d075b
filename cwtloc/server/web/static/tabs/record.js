// Teaching the server where a device is.

import { act, attempt, edit, say } from "../actions.js";
import { Button, Buttons, Chips, Field, Link, Note, Primary, tab } from "../components/basics.js";
import { chosenDevice, DeviceChoice, FloorChoice } from "../components/choices.js";
import { CoverageKey, CoverageMarks } from "../components/coverage.js";
import { ask } from "../components/dialog.js";
import { MergeOffer, renameFloor, typedFloor } from "../components/floor-names.js";
import { Path, Pin } from "../components/marks.js";
import { Plan } from "../components/plan.js";
import { h } from "../dom.js";
import { chosenFloor, distance, floorOf, floors, isOnPicture, on, planOf, soleFloor } from "../floors.js";
import { now, OutOfReach, post } from "../server.js";
import { adjust, go, setDraft, state, view } from "../state.js";
import { ago, counted, floorName, placeName } from "../words.js";

const MODES = {
  walk: { name: "Walk", help: "Walk at an even pace, and tap at each turn." },
  point: { name: "Point", scans: 10, help: "Stand still at one point." },
  room: { name: "Room", scans: 20, help: "Wander slowly around the room." },
};
const ENDINGS = {
  done: "Done.",
  stopped: "Stopped.",
  lapsed: "It ended by itself after 15 minutes, unfinished.",
  interrupted: "The server restarted, which cut it short.",
};
const RECEIVERS_TIMES = 3; // their scans come each second, and are much alike
const SLOW_S = 15;
const ROOM_M = 7; // few rooms are longer
const [TAP_PATIENCE_MS, TAP_RETRY_S] = [4000, 60];
const THROTTLING =
  "Android allows four scans in two minutes, unless Wi-Fi scan throttling is off in its developer options.";

/** @type {Promise<any>} */
let sending = Promise.resolve(); // a walk's taps go one after another, each with its own time
function inTurn(path, body) {
  sending = sending.then(() => act(path, body));
  return sending;
}

// A tap is sent again until it arrives. If it never does, the next one says so, and no scan is placed between them.
let isTapLost = false;
async function sendTap(tap) {
  for (;;) {
    try {
      const reply = await post(
        "tap",
        { ...tap, after_lost: isTapLost },
        {},
        { signal: AbortSignal.timeout(TAP_PATIENCE_MS) },
      );
      isTapLost = false;
      return reply;
    } catch (error) {
      if (!(error instanceof OutOfReach) || now() - tap.time > TAP_RETRY_S) {
        isTapLost = true;
        throw new Error(`${error.message} The scans around that tap are left out.`);
      }
      await new Promise((resume) => setTimeout(resume, 500));
    }
  }
}

async function addFloor() {
  const values = await ask({
    title: "Another floor",
    fields: [["Its name", { name: "floor", required: true }]],
    button: "Choose",
  });
  if (values?.floor.trim()) go({ ...typedFloor({ building: chosenFloor()?.building, ...values }), room: null });
}

// Whether there are points on every side of a spot.
function surround(points, spot) {
  const angles = points.map((point) => Math.atan2(point.y - spot.y, point.x - spot.x)).sort((a, b) => a - b);
  return (
    angles.length > 0 &&
    angles.every((angle, index) => (angles[index + 1] ?? angles[0] + 2 * Math.PI) - angle < Math.PI)
  );
}

// What suggests that some spots are not all in one room.
function doubtOfSpots(floor, room, spots) {
  const points = state.survey.points.filter(on(floor));
  const of = (name) => points.filter((point) => point.room === name);
  const others = [...new Set(points.map((point) => point.room))].filter((name) => name && name !== room);
  const other = others.find((name) => spots.some((spot) => surround(of(name), spot)));
  if (other) return `That lies among the recorded points of ${other}.`;
  const span = Math.max(...spots.flatMap((a) => spots.map((b) => distance(a, b))));
  if (span > ROOM_M) return `It spans ${span.toFixed(0)} m.`;
  const away = Math.min(...of(room).flatMap((point) => spots.map((spot) => distance(point, spot))));
  if (of(room).length && away > ROOM_M / 2) return `That is ${away.toFixed(0)} m from the recorded points of ${room}.`;
}

// What suggests that the label is a slip.
function doubt(device, floor, room, spot) {
  const text = spot && room && doubtOfSpots(floor, room, [spot]);
  if (text) return text;
  const isKnown = state.survey.rooms.filter(on(floor)).some((known) => known.answered);
  if (isKnown && device.status === "ok" && device.floor && !on(floor)(device) && device.confidence > 0.8)
    return `${device.name} seems to be on ${floorName(device)}.`;
}

function progress(device, recording) {
  const hints = [
    recording.passed_over > 0 && `${counted(recording.passed_over, "repeated or older scan")} skipped, as is usual.`,
    now() - device.last_seen > SLOW_S && `Its last scan came ${ago(device.last_seen)}: is its scanner running?`,
    now() - device.last_seen <= SLOW_S &&
      now() - device.last_fresh > SLOW_S &&
      device.method === "scanner" &&
      THROTTLING,
  ];
  return hints.filter(Boolean).join(" ");
}

const tapsOf = (recording) => recording.taps.map(([, x, y]) => ({ x, y }));

async function finish(device, recording) {
  await inTurn("stop", { device: device.name });
  const { room } = recording.place;
  const text = room && doubtOfSpots(recording.place, room, tapsOf(recording));
  const question = { title: `Was all of that walk in ${room}?`, text, note: "Use “Next room” at each door." };
  if (text && recording.stored && (await ask({ ...question, button: "No, discard it", cancel: "Yes, keep it" })))
    act("delete-recording", { recording: recording.id });
}

// The walk ends at its last tap, and another starts there.
async function nextRoom(device, recording) {
  const text = "Stand at your last tap, such as a door. The walk goes on from there.";
  const fields = [["The room that you enter", { name: "room", required: true }]];
  const values = await ask({ title: "Next room", text, fields, button: "Go on" });
  if (!values) return;
  await finish(device, recording);
  inTurn("record", { device: device.name, ...recording.place, ...tapsOf(recording).at(-1), ...values, time: now() });
}

function Running(device, recording) {
  const [who, isWalk] = [{ device: device.name }, recording.kind === "walk"];
  const count = isWalk
    ? `${counted(recording.stored, "fresh scan")} placed, and ${recording.unplaced} since the last tap`
    : `${recording.stored} of ${counted(recording.wanted, "fresh scan")}`;
  return [
    h.p({ role: "status" }, "Recording ", h.strong(placeName(recording.place)), ` with ${device.name}: ${count}.`),
    !isWalk && h.progress({ max: recording.wanted, value: recording.stored, "aria-label": "Fresh scans" }),
    recording.problem
      ? h.p({ class: "warning" }, recording.problem)
      : Note(
          isWalk && "Tap at each turn. If you pause, tap when you stop and again when you go on. ",
          progress(device, recording),
        ),
    Buttons(
      Primary(isWalk ? "Finish" : "Stop", () => finish(device, recording)),
      isWalk && recording.place.room && Button("Next room…", () => nextRoom(device, recording)),
      isWalk &&
        Button("Take back the last tap", () => inTurn("take-back-tap", who), { disabled: recording.taps.length < 2 }),
    ),
  ];
}

function Ended(device, recording) {
  const isKept = state.survey.recordings.some((each) => each.id === recording.id);
  if (recording.stored && !isKept && state.survey.stamp.startsWith(state.live.stamp)) return null;
  const count =
    recording.wanted && recording.outcome !== "done"
      ? `${recording.stored} of ${counted(recording.wanted, "scan")}`
      : counted(recording.stored, "scan");
  const dropped = recording.dropped
    ? ` Left out ${counted(recording.dropped, "scan")} that no two taps within a minute could place.`
    : recording.passed_over > recording.stored || !recording.stored
      ? ` Its scanner sent few fresh scans. ${device.method === "scanner" ? THROTTLING : ""}`
      : "";
  return h.div(
    { class: recording.outcome === "done" && recording.stored ? "result" : "result warning" },
    h.p(
      { role: "status" },
      `${ENDINGS[recording.outcome]} Stored ${count} of `,
      h.strong(placeName(recording.place)),
      ` from ${device.name}.${dropped}`,
    ),
    isKept &&
      Button("Discard…", () =>
        edit("delete-recording", { recording: recording.id }, "Discard this recording?", "Discard"),
      ),
  );
}

function Start({ device, floor, room, mode, noRooms }) {
  const { spot, isStarting } = state.draft;
  const missing = [
    [!device, "Choose the device that you are holding."],
    [device?.status === "away", `${device?.name} is away: start its scanner.`],
    [!floor, "Choose the floor."],
    [!room && !noRooms, "Name the room."],
    [mode !== "room" && !spot, "Tap the plan where you stand."],
  ].find(([isMissing]) => isMissing)?.[1];
  async function start() {
    const text = doubt(device, floor, room, mode !== "room" && spot);
    if (text && !(await ask({ title: `Record ${placeName({ ...floor, room })} here?`, text, button: "Record" })))
      return;
    isTapLost = false;
    setDraft({ isStarting: true });
    const place = { ...floor, room, ...(mode === "room" ? {} : spot) };
    const started = await inTurn("record", {
      device: device.name,
      ...place,
      scans: MODES[mode].scans ? MODES[mode].scans * (device.method === "scanner" ? 1 : RECEIVERS_TIMES) : null,
      no_rooms: noRooms,
      time: now(),
    });
    setDraft({ isStarting: false, spot: started ? null : spot });
    // The next recording is most often of another room, so this name must not linger.
    if (started && mode !== "point") adjust({ room: null });
  }
  const isNew = room && !state.survey.rooms.filter(on(floor ?? {})).some((known) => known.room === room);
  return h.div(
    { class: "start" },
    h.p(
      missing ?? [
        "Ready to record ",
        isNew && "the new room ",
        h.strong(placeName({ ...floor, room: room || null })),
        ` with ${device.name}.`,
      ],
    ),
    Primary(mode === "walk" ? "Start walking" : "Start recording", start, { disabled: Boolean(missing || isStarting) }),
  );
}

export function Record() {
  const device = chosenDevice();
  const recording = device?.recording;
  const isActive = recording?.outcome === "recording";
  const floor = isActive ? floorOf(recording.place) : (chosenFloor() ?? soleFloor());
  const plan = planOf(floor);
  // A throttled phone would be far along a walk before its next scan, and receivers trail a walker too.
  const usual =
    device && (device.method !== "scanner" || device.last_seen - device.last_fresh > SLOW_S) ? "point" : "walk";
  const mode = isActive ? recording.kind : !plan ? "room" : Object.hasOwn(MODES, view.mode) ? view.mode : usual;
  const hasRooms = state.survey.rooms.some((known) => known.room);
  const noRooms =
    mode !== "room" && !hasRooms && (view.rooms === "none" || (view.rooms === null && state.survey.points.length > 0));
  const room = noRooms ? "" : (view.room ?? "").trim().toLowerCase();
  const known = floor ? state.survey.rooms.filter(on(floor)).filter((each) => each.room) : [];

  function onTap(point) {
    if (!isOnPicture(plan, point)) return say("That is outside the plan: tap on the picture.", { failed: true });
    if (!isActive) {
      adjust({ mode }); // so that it stays as it was seen
      return setDraft({ spot: point });
    }
    setDraft({ unsent: [...(state.draft.unsent ?? []), point] });
    const tap = { family: state.live.family, device: device.name, ...point, time: now() };
    sending = sending
      .then(() => attempt(() => sendTap(tap)))
      .then(() => setDraft({ unsent: state.draft.unsent?.slice(1) }));
  }

  const marks = (frame) => [
    CoverageMarks(frame, floor),
    isActive && mode === "walk" && Path(frame, [...tapsOf(recording), ...(state.draft.unsent ?? [])]),
    isActive && mode === "point" && Pin(frame, recording.place),
    !isActive && mode !== "room" && state.draft.spot && Pin(frame, state.draft.spot),
  ];
  const name = (text) => adjust({ room: text });
  const form = h.section(
    { class: "card form", "aria-label": "What to record" },
    FloorChoice(floor, [
      ...(floor && !floor.floor && (plan || known.length) ? [["Name it…", false, () => renameFloor(floor)]] : []),
      [floors().length ? "Another…" : "Name it…", false, addFloor],
    ]),
    h.div(
      { class: "fields" },
      DeviceChoice(device),
      !noRooms &&
        Field(
          "Room",
          h.input({
            value: view.room ?? "",
            oninput: (event) => name(event.target.value),
            maxlength: 100,
            autocapitalize: "none",
            autocomplete: "off",
          }),
        ),
    ),
    Chips(
      "Known",
      known.slice(0, 30).map((each) => [each.room, each.room === room, () => name(each.room)]),
    ),
    plan &&
      Chips(
        "How",
        Object.entries(MODES).map(([key, { name }]) => [name, key === mode, () => adjust({ mode: key })]),
      ),
    mode !== "room" &&
      !hasRooms &&
      h.label(
        { class: "tick" },
        h.input({ type: "checkbox", checked: noRooms, onchange: () => adjust({ rooms: noRooms ? "named" : "none" }) }),
        "This site has no rooms",
      ),
    Note(MODES[mode].help, floor && !plan && [" To record positions, ", Link("add a plan", tab("setup")), "."]),
  );
  const canTap = isActive ? mode === "walk" : mode !== "room";
  const recorder = h.div(
    { class: plan ? "recorder with-plan" : "recorder" },
    !isActive && form,
    plan && h.div({ class: "map" }, Plan(floor, marks, canTap && onTap), !isActive && CoverageKey(floor)),
    h.section(
      { class: "card action", tabindex: -1 },
      isActive ? Running(device, recording) : Start({ device, floor, room, mode, noRooms }),
    ),
  );
  return [!isActive && MergeOffer(), recording && !isActive && Ended(device, recording), recorder];
}
