// A menu is a <details class="menu">. It closes once something in it is chosen, on a click elsewhere, and on Escape.

const openMenus = () => [...document.querySelectorAll("details.menu[open]")];

addEventListener("click", ({ target }) => {
  const hasChosen = target.closest(".menu-list > a, .menu-list > button");
  for (const menu of openMenus()) {
    if (hasChosen || !menu.contains(target)) menu.open = false;
  }
});

addEventListener("keydown", (event) => {
  const [menu] = openMenus();
  if (!menu || event.key !== "Escape") return;
  event.stopPropagation();
  menu.open = false;
  menu.querySelector("summary").focus();
}, { capture: true });

// On a phone the header scrolls sideways.
for (const current of document.querySelectorAll(".top nav [aria-current], nav.section [aria-current]")) {
  current.parentElement.scrollLeft = current.offsetLeft - innerWidth / 2;
}
