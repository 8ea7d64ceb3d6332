// Django's admin leaves the fields in its tables without names for screen readers.

for (const field of document.querySelectorAll("td :is(input:not([type=hidden]), select)")) {
  if (field.labels.length || field.ariaLabel) continue;
  const cell = field.closest("td");
  const heading = cell.closest("table").tHead.rows[0].cells[cell.cellIndex];
  const row = cell.parentElement.querySelector("th, a")?.textContent ?? "";
  field.ariaLabel = `${row.trim()} ${heading.textContent.trim()}`.trim();
}

document.getElementById("action-toggle")?.addEventListener("change", ({ target }) => {
  for (const tick of document.querySelectorAll(".action-select")) tick.checked = target.checked;
});

addEventListener("input", ({ target }) => {
  if (target.matches(".action-select, #action-toggle")) return;
  target.form?.querySelector(".unsaved")?.removeAttribute("hidden");
});

// On a phone a list has no row of headings, so each cell carries its own.
for (const cell of document.querySelectorAll("#result_list td:not(.action-checkbox)")) {
  const heading = cell.closest("table").tHead.rows[0].cells[cell.cellIndex].textContent.trim();
  if (!cell.querySelector(".chip")) cell.dataset.heading = heading;
  cell.classList.toggle("blank", cell.textContent.trim() === "–");
}
