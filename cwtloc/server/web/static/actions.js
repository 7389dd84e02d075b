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

export function act(path, body = {}) {
  body = { family: state.live.family, ...body };
  return attempt(() => post(path, body), body.family);
}

// Says what `question` replies, and goes on only if the owner agrees.
export async function confirmed(question, title, button, more = {}) {
  try {
    const { message } = await question();
    return await ask({ title, button, text: message, note: "This can be undone.", ...more });
  } catch (error) {
    say(error.message, { failed: true });
  }
}

export const preview = (path, body) => post(path, { family: state.live.family, ...body }, { ask: true });

export async function edit(path, body, title, button, more) {
  body = { family: state.live.family, ...body };
  if (await confirmed(() => preview(path, body), title, button, more)) return act(path, body);
}
