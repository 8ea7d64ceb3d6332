// While an admin types, shows what saving would do.

const PAUSE = 150;
const panel = document.getElementById("what-if");
const form = panel.closest("#content").querySelector("form[method=post]");
let waiting;
let latest = 0;

async function update() {
  const request = ++latest;
  const body = new FormData(form);
  body.set("original", panel.dataset.original);
  panel.ariaBusy = "true";
  const response = await fetch(panel.dataset.url, { method: "POST", body }).catch(() => null);
  const html = response?.ok && !response.redirected ? await response.text() : "<p>The preview could not be loaded. Reload the page to try again.</p>";
  if (request !== latest) return;
  panel.innerHTML = html;
  panel.ariaBusy = "false";
}

form.addEventListener("input", () => {
  clearTimeout(waiting);
  waiting = setTimeout(update, PAUSE);
});
document.addEventListener("formset:removed", () => setTimeout(update));
update();
