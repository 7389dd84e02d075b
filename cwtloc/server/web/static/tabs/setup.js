// Plans, addresses and people's histories.

import { act, edit } from "../actions.js";
import { Addresses } from "../components/addresses.js";
import { Button, Card, Note, Row, Rows } from "../components/basics.js";
import { ask } from "../components/dialog.js";
import { FloorNames } from "../components/floor-names.js";
import { Plans } from "../components/plans.js";
import { h } from "../dom.js";
import { refresh } from "../server.js";
import { changed, go, state } from "../state.js";
import { ago } from "../words.js";

async function erase(device) {
  const warning = { note: "This cannot be undone. If it goes on scanning, a new history starts.", danger: true };
  if (await edit("erase", { device }, `Erase the history of ${device}?`, "Erase", warning)) changed({ days: {} });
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
  );
}

async function removeFamily() {
  const text = "Its devices' histories, deleted scans and earlier models go for good.";
  const sure = await ask({ title: `Remove the family ${state.live.family}?`, text, button: "Remove", danger: true });
  if (sure && (await act("remove-family"))) refresh(go({ tab: "live", family: null, device: null }));
}

function EmptyFamily() {
  const isEmpty = state.survey && !state.survey.rooms.length && !state.survey.plans.length;
  return (
    isEmpty &&
    state.live.families.length > 1 &&
    Card("This family is empty", Note("A mistyped name in a scanner makes one."), Button("Remove it…", removeFamily))
  );
}

export const Setup = () =>
  h(
    "div",
    { class: "halves" },
    h("div", { class: "stack" }, Plans(), FloorNames()),
    h("div", { class: "stack" }, Addresses(), People(), EmptyFamily()),
  );
