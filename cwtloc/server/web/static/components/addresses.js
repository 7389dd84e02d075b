// The three addresses.

import { attempt, say } from "../actions.js";
import { h } from "../dom.js";
import { post } from "../server.js";
import { changed, state } from "../state.js";
import { Button, Buttons, Card, More, Note } from "./basics.js";
import { ask } from "./dialog.js";

const USES = {
  scanner: "Goes into scanners. It sends scans, and gets back only each scan's own answer.",
  viewer: "Opens the Live tab, and goes into Home Assistant and dashboards. It only reads answers.",
  owner: "Opens this page, and can see, change and erase everything.",
};

async function renew(role) {
  const text = `Whatever uses the ${role}'s address stops working until you give it the new one. The other two stay.`;
  if (!(await ask({ title: `Replace the ${role}'s address?`, text, button: "Replace", danger: true }))) return;
  await attempt(async () => {
    const reply = await post("new-address", { role });
    if (role === "owner") location.replace(`${reply.path}/${location.search}`);
    changed({ addresses: null });
    return reply;
  });
}

function copy(event) {
  getSelection().selectAllChildren(event.target.closest(".address").querySelector("code"));
  // The newer clipboard needs TLS, which a home network seldom has.
  say(document.execCommand("copy") ? "Copied." : "It is selected: copy it by hand.");
}

export function Address(role, canReplace) {
  const address = state.addresses?.find((each) => each.role === role);
  if (!address) return Note("Loading…");
  return h.div(
    { class: "address" },
    h.img({ src: address.qr, alt: `QR code of the ${role}'s address` }),
    h.div(
      h.code(address.url),
      Buttons(
        Button("Copy", copy),
        canReplace && Button("Replace…", () => renew(role), { "aria-label": `Replace the ${role}'s address` }),
      ),
      address.local_only &&
        h.p(
          { class: "warning" },
          "Only this computer can reach this address. For phones, start the server again with --host 0.0.0.0.",
        ),
    ),
  );
}

export function Addresses() {
  const each = (role) => More(`The ${role}'s address`, Note(USES[role]), Address(role, true));
  return Card("Addresses", Note("Each is a password, and can be replaced alone."), Object.keys(USES).map(each));
}
