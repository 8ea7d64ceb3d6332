// While background work is under way, keeps the page up to date.

const followed = document.getElementById("followed");

while (followed.hasAttribute("data-busy")) {
  await new Promise((resolve) => setTimeout(resolve, 700));
  const html = await fetch(location.href).then((response) => response.text(), () => "");
  const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("followed");
  if (fresh) Idiomorph.morph(followed, fresh, { callbacks: { beforeAttributeUpdated: (name) => name !== "open" } });
}
