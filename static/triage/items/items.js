// Selecting rows to release.

const form = document.getElementById("release");
const wholePage = document.getElementById("select-page");

if (wholePage) {
  const boxes = [...form.querySelectorAll("[name=items]")];
  const release = document.getElementById("release-selected");
  const releaseAll = document.getElementById("release-all");
  function count() {
    const selected = boxes.filter((box) => box.checked).length;
    release.disabled = !selected;
    // The page has one main button: for the ticked rows if there are any, and otherwise for all.
    if (releaseAll) {
      release.hidden = !selected;
      releaseAll.hidden = Boolean(selected);
    }
    release.textContent = selected ? `Release ${selected} selected` : "Release selected";
    wholePage.checked = selected === boxes.length;
  }
  wholePage.addEventListener("input", () => boxes.forEach((box) => (box.checked = wholePage.checked)));
  form.addEventListener("change", count);
  form.addEventListener("submit", (event) => {
    const question = event.submitter?.dataset.confirm;
    if (question && !confirm(question)) event.preventDefault();
  });
  count();
}
