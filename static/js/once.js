// One click, one change. The server's half of this is accounts/once.py.

const GIVE_UP_AFTER = 15_000;
const RETRY_WITHIN = 300_000;

// The second click of a double click would land on whatever has replaced the button.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button, [type=submit]")) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

// Sending a form again would discard its first answer, which may hold something that is shown only once.
let submitted = null;
addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  const fields = String(new URLSearchParams(new FormData(event.target, event.submitter)));
  const isRepeat = submitted?.form === event.target && submitted.fields === fields;
  if (isRepeat && Date.now() - submitted.at < GIVE_UP_AFTER) event.preventDefault();
  else submitted = { form: event.target, fields, at: Date.now() };
});
addEventListener("pageshow", () => (submitted = null));

let unanswered = null;

/** Posts some fields. Sending the same again after a lost answer is a retry, which the server carries out only once. */
export async function post(url, fields) {
  const body = new URLSearchParams(fields);
  body.delete("csrfmiddlewaretoken");
  const request = `${url} ${body}`;
  const isRetry = unanswered?.request === request && Date.now() - unanswered.at < RETRY_WITHIN;
  const key = isRetry ? unanswered.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered = { request, key, at: Date.now() };
  const response = await fetch(url, {
    method: "POST",
    body,
    headers: {
      Accept: "application/json",
      "Idempotency-Key": key,
      "X-CSRFToken": document.querySelector("[name=csrfmiddlewaretoken]").value,
    },
    signal: AbortSignal.timeout(GIVE_UP_AFTER),
  });
  const text = await response.text();
  // An error that is not the server's own comes from a proxy, and says nothing of what the server did.
  if (response.status >= 500 && !text.startsWith("{")) throw new Error(response.statusText);
  if (response.status < 500) unanswered = null;
  return { ok: response.ok, redirected: response.redirected, isRepeat: response.headers.has("Idempotent-Replayed"), text };
}
