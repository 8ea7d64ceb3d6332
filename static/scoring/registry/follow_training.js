// While a training runs, keeps the page up to date.

const versions = document.getElementById("versions");

while (versions.hasAttribute("data-training")) {
  await new Promise((resolve) => setTimeout(resolve, 1000));
  const html = await fetch(location.href).then((response) => response.text(), () => "");
  const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("versions");
  if (fresh) Idiomorph.morph(versions, fresh, { callbacks: { beforeAttributeUpdated: (name) => name !== "open" } });
}
