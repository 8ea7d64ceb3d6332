// The dialog in which an action asks for words, a time or a colleague.

import { live } from "./live.js";

const dialog = document.getElementById("answer");
const form = dialog?.querySelector("form");
const part = (id) => document.getElementById(id);
let asking;

async function offerAnswers(question) {
  const query = new URLSearchParams({ act: question.act, items: question.items.join(",") });
  let offered;
  try {
    offered = await (await fetch(`${live.setup.answersUrl}?${query}`)).json();
  } catch {
    offered = { answers: [], message: "The choices could not be fetched. Cancel, and try again." };
  }
  if (asking.question !== question) return;
  const options = (offered.answers ?? []).map(([value, words]) => new Option(words, value));
  if (question.asks === "text") return part("answers").replaceChildren(...options);
  part("answer-to").replaceChildren(new Option("Choose a colleague", ""), ...options);
  part("answer-problem").textContent = offered.message ?? "";
}

function subjectOf(items) {
  if (items.length > 1) return `${items.length} selected`;
  return (document.querySelector(`#row-${items[0]} .name`) ?? part("detail-title")).textContent;
}

export function ask(question, onAnswer) {
  asking = { question, onAnswer };
  form.reset();
  for (const fields of form.querySelectorAll("[data-for]")) {
    fields.hidden = fields.disabled = !fields.dataset.for.split(" ").includes(question.asks);
  }
  for (const label of form.querySelectorAll(".prompt")) label.textContent = question.prompt;
  part("answer-title").textContent = subjectOf(question.items);
  part("answer-problem").textContent = "";
  part("confirm-answer").textContent = question.title;
  part("answers").replaceChildren();
  part("answer-to").replaceChildren(new Option("Loading…", ""));
  if (["text", "colleague"].includes(question.asks)) offerAnswers(question);
  dialog.showModal();
}

/** After a refusal, so that what was typed is not lost. */
export function askAgain(question) {
  if (asking.question !== question) return;
  part("answer-problem").textContent = part("toast-words").textContent;
  dialog.showModal();
}

form?.addEventListener("submit", () => {
  const { count, unit, until, ...words } = Object.fromEntries(new FormData(form));
  if (asking.question.asks !== "time") asking.onAnswer(words);
  else asking.onAnswer(until ? { until } : { [unit]: count });
});
