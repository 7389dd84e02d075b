// Doing things on the server, and saying how they went.

import { ask } from "./components/dialog.js";
import { post, refresh } from "./server.js";
import { changed, state } from "./state.js";

const TOAST_MS = 10_000;

export function say(text, more = {}) {
  const toast = { text, ...more };
  changed({ toast });
  setTimeout(() => state.toast === toast && changed({ toast: null }), TOAST_MS);
}

// Resolves to the reply, or to nothing after saying why it failed.
export async function attempt(send, family) {
  try {
    const reply = await send();
    const undo = reply.edit && (() => act("undo", { family, edit: reply.edit }));
    reply.message === "ok" ? changed({ toast: null }) : say(reply.message, { undo });
    await refresh();
    return reply;
  } catch (error) {
    say(error.message, { failed: true });
  }
}

export function act(path, values = {}) {
  const body = { family: state.live.family, ...values };
  return attempt(() => post(path, body), body.family);
}

const preview = (path, body) => post(path, { family: state.live.family, ...body }, { ask: true });

// Says what the edit would do, and goes on only if the owner agrees.
export async function edit(path, values, title, button, more = {}) {
  const body = { family: state.live.family, ...values };
  const reply = await preview(path, body).catch((error) => say(error.message, { failed: true }));
  if (reply && (await ask({ title, button, text: reply.message, note: "This can be undone.", ...more })))
    return act(path, body);
}

// An edit that takes typing. The form stays open, with what was typed, until the server would take it.
export async function editTyped(path, form, bodyOf, button) {
  const values = await ask({ ...form, button: "Next", check: (typed) => preview(path, bodyOf(typed)) });
  if (values && (await edit(path, bodyOf(values), form.title, button))) return values;
}
