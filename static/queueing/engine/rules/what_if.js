// While an admin types, shows what the rules would do if they were saved.

const PAUSE = 300;
const panel = document.getElementById("what-if");
const form = panel.closest("#content").querySelector("#changelist-form, form[id$=_form]");
let waiting;
let latest = 0;

async function update() {
  const request = ++latest;
  const body = new FormData(form);
  body.set("rule", panel.dataset.rule);
  panel.ariaBusy = "true";
  const response = await fetch(panel.dataset.url, { method: "POST", body }).catch(() => null);
  const html = response?.ok && !response.redirected ? await response.text() : "<p>The preview could not be made.</p>";
  if (request !== latest) return;
  panel.innerHTML = html;
  panel.ariaBusy = "false";
  // The panel can be below the fold, so its verdict is repeated above the form.
  document.getElementById("what-if-brief").textContent = panel.querySelector("strong")?.textContent ?? "";
}

form.addEventListener("input", ({ target }) => {
  if (target.matches(".action-select, #action-toggle, [name=action]")) return;
  clearTimeout(waiting);
  waiting = setTimeout(update, PAUSE);
});
document.addEventListener("formset:removed", () => setTimeout(update));
update();
