// Saving moves and actions. They go one at a time, so each starts from the list that the last one left.

import { post } from "../../../js/once.js";
import { live } from "./live.js";
import { forgetUndo, tell, undoable } from "./messages.js";

const UNCONFIRMED = "The server did not confirm that. You can safely try it again.";
const REJECTED = "That was not saved. Reload the page and try again.";

let saving = Promise.resolve();
let waiting = 0;
let lastFailed = false;

export function inTurn(action) {
  waiting++;
  saving = saving.then(action).finally(() => waiting--);
}

/** Undoes the last thing that the person did. If that is still being saved, it waits for it. */
export function undoTheLast(undo) {
  const isUnderWay = waiting > 0;
  inTurn(() => (isUnderWay && lastFailed ? null : undo(undoable())));
}

async function answerTo(url, fields) {
  let reply;
  try {
    reply = await post(url, fields);
  } catch {
    // It may have been carried out, so nothing earlier is the last thing done any more.
    forgetUndo();
    return { message: UNCONFIRMED, failed: true };
  }
  try {
    const answer = JSON.parse(reply.text);
    const message = answer.message ?? answer.detail;
    return { ...answer, message: reply.isRepeat ? `Already saved: ${message}` : message, failed: !reply.ok };
  } catch {
    return { message: REJECTED, failed: true };
  }
}

/** Returns the server's answer, or null if it was refused. `done` and `putBack` run before the list is refreshed. */
export async function save(url, fields, { done, putBack } = {}) {
  live.hold("saving");
  const answer = await answerTo(url, fields);
  lastFailed = answer.failed;
  if (answer.failed) putBack?.();
  else done?.(answer);
  await live.refresh();
  live.release("saving");
  tell(answer.message, answer);
  live.root.dispatchEvent(new Event("saved"));
  return answer.failed ? null : answer;
}
