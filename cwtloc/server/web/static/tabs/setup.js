// Plans, addresses and people's histories.

import { act, edit } from "../actions.js";
import { Addresses } from "../components/addresses.js";
import { Button, Buttons, Card, Note, Row, Rows } from "../components/basics.js";
import { ask } from "../components/dialog.js";
import { FloorNames, MergeOffer } from "../components/floor-names.js";
import { Plans } from "../components/plans.js";
import { Followed, Receivers } from "../components/receivers.js";
import { h } from "../dom.js";
import { open, post } from "../server.js";
import { adjust, changed, state, view } from "../state.js";
import { ago, minuteMs } from "../words.js";

const FOR_GOOD = { note: "This cannot be undone. If it goes on scanning, a new history starts.", danger: true };

async function erase(device) {
  if (!(await edit("erase", { device }, `Erase the history of ${device}?`, "Erase", FOR_GOOD))) return;
  adjust(Object.fromEntries(["device", "follow"].filter((key) => view[key] === device).map((key) => [key, null])));
  changed({ days: {} });
}

async function download() {
  const fields = [
    ["From", { name: "since", type: "datetime-local" }],
    ["To", { name: "until", type: "datetime-local" }],
  ];
  const values = await ask({
    title: "Download the history",
    text: "Leave a time empty for all that is kept.",
    fields,
    button: "Download",
  });
  if (!values) return;
  const times = Object.entries(values)
    .filter(([, text]) => text)
    .map(([name, text]) => [name, String(minuteMs(text, name === "until"))]);
  location.assign(`api/history.csv?${new URLSearchParams([["family", state.live.family], ...times])}`);
}

function People() {
  const row = (name) => {
    const device = state.live.devices.find((each) => each.name === name);
    const button = Button("Erase…", () => erase(name), { "aria-label": `Erase the history of ${name}` });
    return Row(
      name,
      name,
      device ? `Last scan ${ago(device.last_seen)}` : "Known from the survey or an import",
      button,
    );
  };
  return Card(
    "Histories",
    state.survey?.people.length ? Rows(state.survey.people.map(row)) : Note("No device is known."),
    state.survey?.people.length > 0 && Buttons(Button("Download…", download)),
  );
}

async function removeFamily() {
  const text = "Its devices' histories, deleted scans and earlier models go for good.";
  const sure = await ask({ title: `Remove the family ${state.live.family}?`, text, button: "Remove", danger: true });
  if (sure && (await act("remove-family"))) open({ tab: "live", family: null, device: null });
}

async function addFamily() {
  const fields = [["Its name, as your scanners will send it", { name: "family", required: true }]];
  const values = await ask({
    title: "Add a family",
    fields,
    button: "Add",
    check: (typed) => post("add-family", typed),
  });
  if (values) open({ family: values.family.trim().toLowerCase(), device: null });
}

function Families() {
  const isEmpty = state.survey && !state.survey.rooms.length && !state.survey.plans.length;
  const canRemove = isEmpty && state.live.families.length > 1;
  return Card(
    "Families",
    Note("A family is one site, with its own survey."),
    Buttons(Button("Add a family…", addFamily), canRemove && Button("Remove this empty one…", removeFamily)),
  );
}

export const Setup = () =>
  h.div(
    { class: "halves" },
    h.div({ class: "stack" }, state.survey && MergeOffer(), Plans(), Receivers(), FloorNames()),
    h.div({ class: "stack" }, Followed(), Addresses(), People(), Families()),
  );
