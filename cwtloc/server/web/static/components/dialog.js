// A question that waits for its answer.

import { h, show } from "../dom.js";
import { Button, Buttons, Field, Note } from "./basics.js";

const GUARD_MS = 450;
const dialog = document.querySelector("dialog");
addEventListener("popstate", () => dialog.close());

// Resolves to the fields' values by name, or to nothing if it is cancelled. A field is [label, the input's attributes].
// If `check` throws for the values, the question stays open with its message.
export function ask({
  title,
  button,
  text = "",
  note = "",
  danger = false,
  cancel = "Cancel",
  fields = [],
  check = null,
}) {
  return new Promise((resolve) => {
    const finish = (values) => {
      dialog.close();
      resolve(values);
    };
    const onsubmit = async (event) => {
      event.preventDefault();
      const [form, values] = [event.target, Object.fromEntries(new FormData(event.target))];
      try {
        form.inert = true;
        await check?.(values);
        if (form.isConnected && dialog.open) finish(values);
      } catch (error) {
        form.inert = false;
        form.querySelector("[role=alert]").textContent = error.message;
      }
    };
    dialog.replaceChildren();
    show(
      dialog,
      h.form(
        { onsubmit },
        h.h2({ id: "dialog-title" }, title),
        text && h.p(text),
        fields.map(([label, attributes]) =>
          Field(label, h.input({ autocapitalize: "none", autocomplete: "off", maxlength: 100, ...attributes })),
        ),
        note && Note(note),
        h.p({ class: "warning", role: "alert" }),
        Buttons(
          Button(cancel, () => finish()),
          h.button({ class: danger ? "danger" : "primary" }, button),
        ),
      ),
    );
    dialog.onclose = () => dialog.open || resolve(null); // the last question's event may come after this one opens
    dialog.showModal();
    // The second half of a double tap must not answer it.
    const form = dialog.querySelector("form");
    form.style.pointerEvents = "none";
    setTimeout(() => form.style.removeProperty("pointer-events"), GUARD_MS);
  });
}
