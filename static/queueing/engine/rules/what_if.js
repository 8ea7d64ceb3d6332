// While an admin types, shows what saving would do.

const PAUSE = 300;
const panel = document.getElementById("what-if");
const form = panel.closest("#content").querySelector("#changelist-form, form[id$=_form]");
let waiting;
let latest = 0;

async function update() {
  const request = ++latest;
  const body = new FormData(form);
  body.set("original", panel.dataset.original);
  panel.ariaBusy = "true";
  const response = await fetch(panel.dataset.url, { method: "POST", body }).catch(() => null);
  const html = response?.ok && !response.redirected ? await response.text() : "<p>The preview could not be made.</p>";
  if (request !== latest) return;
  panel.innerHTML = html;
  panel.ariaBusy = "false";
  // The panel can be below the fold, so its verdict is repeated above the form.
  const brief = document.getElementById("what-if-brief");
  if (brief) brief.textContent = panel.querySelector("strong")?.textContent ?? "";
}

form.addEventListener("input", ({ target }) => {
  if (target.matches(".action-select, #action-toggle, [name=action]")) return;
  clearTimeout(waiting);
  waiting = setTimeout(update, PAUSE);
});
document.addEventListener("formset:removed", () => setTimeout(update));
update();
