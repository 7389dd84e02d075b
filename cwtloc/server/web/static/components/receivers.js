// Fixed receivers: their health and places, and the devices that they follow.

import { act, edit, editTyped, say } from "../actions.js";
import { h } from "../dom.js";
import { floorOf, on, planOf } from "../floors.js";
import { post, request, url } from "../server.js";
import { go, setDraft, state } from "../state.js";
import { ago, counted, floorName } from "../words.js";
import { Button, Buttons, Card, Note, Primary, Row, Rows } from "./basics.js";
import { widestGaps } from "./coverage.js";
import { ask } from "./dialog.js";
import { Pin } from "./marks.js";

const NEARBY_MS = 2000;
const ENOUGH_NEAR_M = 4; // about a room

export const placedOn = (floor) => state.survey.receivers.filter((each) => each.x !== null && on(floor)(each));

export function ReceiverMarks(frame, floor) {
  return placedOn(floor).map((each) => {
    const [x, y] = frame.at(each);
    const isOffline = state.live.receivers?.health[each.id]?.online === false;
    return h.rect(
      { class: isOffline ? "receiver offline" : "receiver", x: x - 5, y: y - 5, width: 10, height: 10 },
      h.title(each.name),
    );
  });
}

const gapOn = (floor) => widestGaps(floor, placedOn(floor), 1, ENOUGH_NEAR_M)[0];
export const GapMark = (frame, floor) => gapOn(floor) && Pin(frame, gapOn(floor), "+", "spot");

function advice() {
  const plan = state.survey.plans.find(gapOn);
  const rooms = state.survey.rooms.filter(
    (room) => room.scans && !state.survey.receivers.some((each) => each.room === room.room),
  );
  const [worst] = rooms.filter((room) => room.room).sort((a, b) => (a.right ?? 1) - (b.right ?? 1));
  if (plan)
    return `Another receiver would help most at the + on the plan${floorName(plan) && ` of ${floorName(plan)}`}, ${gapOn(plan).gap.toFixed(0)} m from any receiver.`;
  if (worst) return `Another receiver would help most in ${worst.room}, which has none.`;
  return state.survey.receivers.some((each) => each.x !== null)
    ? "No part of the plan is far from a receiver."
    : "Another receiver helps most in a room that has none.";
}

function ReceiverRow(receiver) {
  const health = state.live.receivers.health[receiver.id] ?? {};
  const body = { receiver: receiver.id };
  const details = [
    receiver.name !== receiver.room && `“${receiver.name}”`,
    health.heard_at ? `last report ${ago(health.heard_at)}` : "no report yet",
    health.online && `hears ${counted(health.devices, "followed device")}`,
    health.is_unsurveyed && "not in the recordings yet: record around it",
  ];
  const form = {
    title: "Which room is it in?",
    fields: [["Room", { name: "room", value: receiver.room, required: true }]],
  };
  const floor = receiver.x === null ? {} : floorOf(receiver);
  return Row(
    receiver.id,
    [receiver.room, !health.online && h.em(" offline")],
    details.filter(Boolean).join(" · "),
    Button("Room…", () => editTyped("change-receiver", form, (values) => ({ ...body, ...values }), "Change"), {
      "aria-label": `Change the room of ${receiver.name}`,
    }),
    state.survey.plans.some(planOf) &&
      Button(
        receiver.x === null ? "Place" : "Move",
        () => {
          go({ ...floor, tool: "receiver", receiver: receiver.id });
          scrollTo(0, 0);
        },
        { "aria-label": `${receiver.x === null ? "Place" : "Move"} ${receiver.name}` },
      ),
    !health.online && Button("Forget…", () => edit("forget-receiver", body, "Forget this receiver?", "Forget")),
  );
}

export function Receivers() {
  if (!state.live.receivers || !state.survey) return null;
  const { receivers } = state.survey;
  return Card(
    "Receivers",
    !state.live.receivers.has_broker &&
      h.p({ class: "warning" }, "The MQTT broker is out of reach, so no receiver is heard."),
    Rows(receivers.map(ReceiverRow)),
    Note(receivers.length ? advice() : "None has reported yet. Give each board the same MQTT broker as this server."),
  );
}

// The server lists other devices only while this goes on asking.
async function listen() {
  setDraft({ nearby: [] });
  while (state.draft.nearby) {
    const nearby = await request(url("nearby", { family: state.live.family })).catch(() => []);
    if (state.draft.nearby) setDraft({ nearby });
    await new Promise((resume) => setTimeout(resume, NEARBY_MS));
  }
}

async function follow({ digest, label }) {
  const [family, fields] = [state.live.family, [["Its name", { name: "device", required: true }]]];
  const check = async (values) => say((await post("follow", { family, digest, ...values })).message);
  if (await ask({ title: "Follow this device?", text: label, fields, button: "Follow", check }))
    setDraft({ nearby: null });
}

export function Followed() {
  if (!state.live.receivers) return null;
  const [{ picked, enrolled }, { nearby }] = [state.live.receivers, state.draft];
  const roomOf = (id) => state.survey?.receivers.find((each) => each.id === id)?.room ?? id;
  const stop = (device) =>
    Button("Stop", () => act("unfollow", { device }), { "aria-label": `Stop following ${device}` });
  const candidate = (each) =>
    Row(
      each.digest,
      each.label,
      `${Math.round(each.dbm)} dBm in ${roomOf(each.receiver)}`,
      Button("Follow…", () => follow(each), { "aria-label": `Follow ${each.label}` }),
    );
  return Card(
    "Followed devices",
    Rows(
      enrolled.map((name) => Row(`enrolled ${name}`, name, "enrolled in ESPresense")),
      picked.map((name) => Row(name, name, "picked here", stop(name))),
    ),
    Note("Nothing is kept of any other device. An iPhone or an Apple Watch must be enrolled in ESPresense."),
    nearby && h.p({ class: "instruction" }, "Hold the device against a receiver, and it comes to the top."),
    nearby && Rows(nearby.map(candidate)),
    Buttons(nearby ? Button("Cancel", () => setDraft({ nearby: null })) : Primary("Pick a device…", listen)),
  );
}
