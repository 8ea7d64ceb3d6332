// Django's admin leaves the fields in its tables, and the two halves of a time, without names for screen readers.

for (const field of document.querySelectorAll("td :is(input:not([type=hidden]), select), .datetime input")) {
  if (field.labels.length || field.ariaLabel) continue;
  const cell = field.closest("td");
  const heading = cell ? cell.closest("table").tHead?.rows[0].cells[cell.cellIndex] : field.previousSibling;
  const row = cell?.parentElement.querySelector("th")?.textContent ?? "";
  field.ariaLabel = `${row.trim()} ${heading?.textContent.trim() ?? ""}`.trim() || field.name;
}
