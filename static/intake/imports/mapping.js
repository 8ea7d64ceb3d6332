// Only what has been previewed is loaded, so after any change the main button checks again.

function update({ target }) {
  const form = target.closest("#mapping");
  if (!form) return;
  if (target.name !== "skip_bad_rows") form.classList.add("changed");
  if (target.name === "offer-column") {
    for (const part of form.querySelectorAll("[data-shown-for]")) part.hidden = part.dataset.shownFor !== target.value;
  }
  const load = form.elements.load;
  if (load) load.disabled = form.elements.skip_bad_rows?.checked === false;
}

document.addEventListener("input", update);
