// While background work is under way, keeps the page up to date, and loads it afresh at the end.

const followed = document.getElementById("followed");
const callbacks = {
  beforeAttributeUpdated: (name) => name !== "open",
  beforeNodeMorphed: (node) => !node.matches?.(".chart, input, select"),
};

// A reload would cancel a link that somebody has just followed.
let isLeaving = false;
addEventListener("beforeunload", () => (isLeaving = true));

while (followed.hasAttribute("data-busy")) {
  await new Promise((resolve) => setTimeout(resolve, 700));
  const html = await fetch(location.href).then((response) => response.text(), () => "");
  const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("followed");
  if (fresh && !fresh.hasAttribute("data-busy") && !isLeaving) {
    location.reload();
    break;
  }
  if (fresh) Idiomorph.morph(followed, fresh, { callbacks });
}
