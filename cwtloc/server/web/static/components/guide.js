// The next useful step.

import { h } from "../dom.js";
import { floorOf } from "../floors.js";
import { state, view } from "../state.js";
import { placeName } from "../words.js";
import { Address } from "./addresses.js";
import { Card, Link, Note, tab } from "./basics.js";

const ENOUGH_CHECKS = 3;

export function Welcome() {
  const family = state.live.family ?? "home";
  return Card(
    "Connect a scanner",
    h.p("A scanner is a phone or laptop that sends the WiFi signals it hears. Give it this address:"),
    Address("scanner"),
    h.ul(
      h.li(
        "On a laptop, install cwtloc and run ",
        h.code(`cwtloc send ADDRESS --family ${/^[\w.-]+$/.test(family) ? family : "FAMILY"}`),
      ),
      h.li(
        "In FIND3's Android app, enter it as the server, with ",
        h.code(family),
        " as the family and any name for the device. Start scanning, with learning off. ",
        "Recording is much quicker once Wi-Fi scan throttling is off, in Android's developer options.",
      ),
    ),
    Note("An iPhone, a watch or a tag cannot scan. For those, start the server with --mqtt and --receivers."),
    h.p({ class: "waiting", role: "status" }, "Waiting for the first scan…"),
    state.live.scanning.map((name) =>
      h.p(
        { class: "warning" },
        "Scans are arriving for another family: ",
        Link(name, tab("live", { family: name })),
        ".",
      ),
    ),
    Note("Meanwhile you can ", Link("add a floor plan", tab("setup")), "."),
  );
}

// From the nearest receiver, through a dot, to a survey.
/** @returns {[string, string?, any?] | undefined} */
function receiversStep() {
  const [{ health, picked, enrolled }, { receivers, plans, rooms }] = [state.live.receivers, state.survey];
  const setup = tab("setup");
  if (!receivers.length) return ["Waiting for a receiver to report on the MQTT broker…", "See the receivers", setup];
  if (!picked.length && !enrolled.length)
    return ["Enrol a device in ESPresense, or pick one to follow.", "Pick one", setup];
  if (state.live.devices.every((device) => device.status === "away"))
    return ["No receiver hears a followed device.", "See them", setup];
  const offline = receivers.find((each) => health[each.id]?.online === false);
  if (offline)
    return [`The receiver in ${offline.room} is offline, and the others answer without it.`, "See it", setup];
  if (view.tab === "record") return ["Carry a followed device, and record each room, also those without a receiver."];
  const hasRecorded = rooms.some((room) => room.scans);
  if (!hasRecorded && !plans.length)
    return ["Each device is in its nearest receiver's room. Add a floor plan to get dots.", "Add a plan", setup];
  if (plans.length && receivers.some((each) => each.x === null))
    return ["Tap each receiver onto the plan, to get dots.", "Place them", setup];
  const bare = rooms.find((room) => !room.scans);
  if (bare)
    return [
      `Record ${placeName(bare)} with a followed device, for better answers.`,
      "Record it",
      tab("record", { ...floorOf(bare), room: bare.room }),
    ];
}

/** @returns {[string, string?, any?]} What to say, the button, and where it leads. */
function nextStep() {
  const { live, survey } = state;
  const recorded = survey.rooms.filter((room) => room.scans);
  const record = (room) => tab("record", { ...floorOf(room), room: room.room });
  if (survey.recordings.some((each) => each.is_held))
    return ["A recording sounds like another room, and is not in use.", "Review it", tab("survey")];
  const loose = survey.plans.find((plan) => !plan.lined_up);
  if (loose)
    return [
      "A floor plan is not shown until it is lined up with your points.",
      "Line it up",
      tab("setup", floorOf(loose)),
    ];
  const forReceivers = live.receivers && receiversStep();
  if (forReceivers) return forReceivers;
  if (live.devices.every((device) => device.status === "away"))
    return ["No device is scanning. Start its scanner.", "See the address", tab("setup")];
  if (!live.has_model) {
    if (live.training) return ["Learning from your scans…"];
    if (live.problems.length) return ["There is no model yet, for the reason above."];
    if (!recorded.length)
      return ["Scans are arriving. Now record the room you are in.", "Record a room", tab("record")];
    return ["Now record a second room, so that there is something to tell apart.", "Record", tab("record")];
  }
  if (view.tab === "record" && survey.models.some((model) => model.serving && !model.own))
    return ["The model that you chose goes on answering. The Survey tab offers the one from your recordings."];
  if (view.tab === "record") return ["It is locating. Record every room that you use.", "See it live", tab("live")];
  if (survey.noticed?.lines.length) return ["Some access points have changed.", "See what changed", tab("survey")];
  const thin = recorded.find((room) => room.room && room.need.includes("scan"));
  if (thin) return [`${placeName(thin)} needs ${thin.need.split(" and ")[0]}.`, "Record it", record(thin)];
  if (survey.checks.some((check) => check.can_be_learnt))
    return ["Some checks missed, and it can learn from them.", "See the checks", tab("check")];
  if (survey.checks.length < ENOUGH_CHECKS)
    return ["Walk around and check that the answers are right.", "Check", tab("check")];
  if (!survey.plans.length) return ["Add a floor plan to see positions, not only rooms.", "Add a plan", tab("setup")];
  const bare = survey.plans.find(
    (plan) => !survey.points.some((point) => point.floor === plan.floor && point.building === plan.building),
  );
  if (bare)
    return [
      "Walk around with the plan to teach it positions.",
      "Record a walk",
      tab("record", { ...floorOf(bare), mode: "walk" }),
    ];
  const once = recorded.find((room) => room.need);
  if (once)
    return [`On another day, record ${placeName(once)} again, so that the model lasts.`, "Record it", record(once)];
  return ["The survey is in good shape. Home Assistant can read the answers.", "See the addresses", tab("setup")];
}

export function Guide() {
  const [text, button, target] = nextStep();
  const isThere = target && target.tab === view.tab && !target.room;
  return h.aside(
    { class: "guide", "aria-label": "Next step" },
    h.p(text),
    target && !isThere && Link(button, target, { class: "button primary" }),
  );
}
