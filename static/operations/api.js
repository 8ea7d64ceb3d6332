const root = document.getElementById("api");

const darkness = matchMedia("(prefers-color-scheme: dark)");
const followTheme = () => document.documentElement.classList.toggle("dark-mode", darkness.matches);
darkness.addEventListener("change", followTheme);
followTheme();

SwaggerUIBundle({ domNode: root, url: root.dataset.schema, validatorUrl: null, syntaxHighlight: false });
