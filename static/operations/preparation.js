// Follows the demo's preparation of a job. It never reloads the page, on which somebody may be working.

const notice = document.getElementById("preparation");

while (notice.hasAttribute("data-busy")) {
  await new Promise((resolve) => setTimeout(resolve, 1500));
  const response = await fetch(location.href).catch(() => null);
  if (!response?.ok || response.redirected) continue;

  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById("preparation");
  notice.toggleAttribute("data-busy", Boolean(fresh?.hasAttribute("data-busy")));
  if (!fresh) {
    // The same height, so that the rows below stay where they are.
    notice.style.minHeight = `${notice.offsetHeight}px`;
    notice.replaceChildren(document.getElementById("prepared").content);
  } else if (fresh.innerHTML !== notice.innerHTML) {
    notice.className = fresh.className;
    notice.replaceChildren(...fresh.childNodes);
  }
}
