// Only what has been previewed is loaded, so after any change the main button checks again.

function update({ target }) {
  const form = target.closest("#mapping");
  if (!form) return;
  if (target.name !== "skip_bad_rows") form.classList.add("changed");
  if (target.name === "offer-column") {
    for (const part of form.querySelectorAll("[data-shown-for]")) part.hidden = part.dataset.shownFor !== target.value;
  }
  // A question takes one answer, whether it is chosen or typed.
  for (const other of target.closest(".answers")?.querySelectorAll("input, select") ?? []) {
    if (other.name === target.name) continue;
    if (other.type === "radio") other.checked = false;
    else other.value = "";
  }
}

function openFold({ target }) {
  const fold = document.getElementById(target.closest("[data-opens]")?.dataset.opens);
  if (!fold) return;
  fold.open = true;
  fold.querySelector("summary").focus();
  fold.scrollIntoView();
}

document.addEventListener("input", update);
document.addEventListener("click", openFold);
