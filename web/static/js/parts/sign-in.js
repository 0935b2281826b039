// Asking for the token.

import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { emptyState } from "./empty.js";

export function signIn() {
  const token = h("input", { type: "password", ariaLabel: "Token", placeholder: "Token", autofocus: true });
  const refusal = h("p.error", { role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    try {
      await post("/session", { token: token.value });
      location.reload();
    } catch (error) {
      refusal.textContent = error.message;
    }
  }
  const form = h("form.inline-form", { onsubmit }, token, h("button.button.primary", "Sign in"));
  return emptyState(
    "lock",
    "This archive needs a token",
    "Whoever started the server has it.",
    form,
    refusal,
  );
}
