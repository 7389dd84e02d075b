// Testing the answers against where a device really is.

import { act, say } from "../actions.js";
import { Button, Buttons, Card, Chips, Note, Primary, Row, Rows } from "../components/basics.js";
import { chosenDevice, DeviceChoice, FloorChoice } from "../components/choices.js";
import { ask } from "../components/dialog.js";
import { Pin } from "../components/marks.js";
import { Plan } from "../components/plan.js";
import { h } from "../dom.js";
import { chosenFloor, isOnPicture, on, planOf, soleFloor } from "../floors.js";
import { now } from "../server.js";
import { adjust, setDraft, state, view } from "../state.js";
import { ago, counted, placeName } from "../words.js";

const MOST_LISTED = 10;
const FRESH_S = 30;

async function remove(checks) {
  const [family, ids] = [state.live.family, checks.map((check) => check.id)];
  const reply = await act("count-checks", { ids, counted: false });
  if (reply) say(reply.message, { undo: () => act("count-checks", { family, ids, counted: true }) });
}

async function startAgain(checks) {
  if (
    await ask({
      title: "Start again?",
      text: `This removes ${counted(checks.length, "check")}. The survey is not touched.`,
      button: "Remove",
    })
  )
    remove(checks);
}

function Tally() {
  const checks = state.survey.checks.filter((check) => check.is_current || check.can_be_learnt);
  const current = checks.filter((check) => check.is_current);
  const misses = checks.filter((check) => check.can_be_learnt).length;
  const row = (check) =>
    Row(
      check.id,
      `${check.hit ? "Hit" : "Miss"}: ${check.place}`,
      `${check.said} ${ago(check.arrived)}`,
      Button("Remove", () => remove([check])),
    );
  if (!checks.length)
    return Card("Checks", Note("None yet with this model. The tally starts again with each new one."));
  return Card(
    "Checks",
    h.p(
      { role: "status" },
      `${current.filter((check) => check.hit).length} of ${counted(current.length, "check")} right with this model.`,
    ),
    Buttons(
      misses > 0 && Primary(`Learn from ${counted(misses, "missed scan")}`, () => act("learn-misses")),
      Button("Start again…", () => startAgain(checks)),
    ),
    Rows(checks.slice(0, MOST_LISTED).map(row)),
    checks.length > MOST_LISTED && Note(`These are the last ${MOST_LISTED}.`),
  );
}

function Verdict(device) {
  const lapsed = `${device?.name} sent no fresh scan in time. Is its scanner running, with throttling off?`;
  if (device?.check?.lapsed) return h.p({ class: "result warning" }, lapsed);
  const [check] = state.survey.checks;
  const text =
    check && now() - check.arrived < FRESH_S && `${check.hit ? "Hit" : "Miss"} in ${check.place}. ${check.said}`;
  return text && h.p({ class: check.hit ? "result" : "result warning" }, text);
}

export function Check() {
  if (!state.live.has_model) return Card("Checks", Note("There is no model to check yet. Record two rooms first."));
  const [device, floor, { spot }] = [chosenDevice(), chosenFloor() ?? soleFloor(), state.draft];
  const rooms = floor
    ? state.survey.rooms
        .filter(on(floor))
        .filter((each) => each.answered)
        .map((each) => each.room)
    : [];
  const room = rooms.includes(view.room) ? view.room : null;
  const plan = planOf(floor) && state.survey.points.some(on(floor)) && planOf(floor);
  const missing = [
    [!device, "Choose the device that you are holding."],
    [device?.status === "away", `${device?.name} is away: start its scanner.`],
    [!floor, "Choose the floor."],
    [
      rooms.length && !room,
      plan ? "Choose the room that you are in, and tap the plan if you like." : "Choose the room that you are in.",
    ],
    [
      !rooms.length && !spot,
      plan ? "Tap the plan where you stand." : "Add a plan of this floor, so that you can tap where you stand.",
    ],
  ].find(([isMissing]) => isMissing)?.[1];
  const onTap = (point) =>
    isOnPicture(plan, point)
      ? setDraft({ spot: point })
      : say("That is outside the plan: tap on the picture.", { failed: true });
  async function check() {
    if (!(await act("check", { device: device.name, ...floor, room, ...spot }))) return;
    setDraft({ spot: null });
    adjust({ room: null });
  }
  const checking = device?.check && !device.check.lapsed && device.check.place;
  const pin = checking?.x === undefined ? spot : checking;
  const action = checking
    ? [
        h.p(
          { role: "status" },
          "Stay in ",
          h.strong(checking.room ? placeName(checking) : "that spot"),
          ` until ${device.name} sends a fresh scan…`,
        ),
        Buttons(Button("Cancel", () => act("stop", { device: device.name }))),
      ]
    : h.div(
        { class: "start" },
        h.p(missing ?? "Its next fresh scan will be judged."),
        Primary("Check here", check, { disabled: Boolean(missing) }),
      );
  return h.div(
    { class: "stack" },
    h.div(
      { class: plan ? "recorder with-plan" : "recorder" },
      h.section(
        { class: "card form", "aria-label": "Where you are" },
        DeviceChoice(device),
        FloorChoice(floor),
        Chips(
          "Room",
          rooms.map((each) => [each, each === room, () => adjust({ room: each })]),
        ),
      ),
      plan &&
        h.div(
          { class: "map" },
          Plan(floor, (frame) => pin && Pin(frame, pin), onTap),
        ),
      h.section({ class: "card action", tabindex: -1 }, Verdict(device), action),
    ),
    Tally(),
  );
}
