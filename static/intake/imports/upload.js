// Sends the file with a progress bar. Without this script, the form still works.

const form = document.getElementById("upload");
const { file, saved_at: savedAt } = form.elements;
const status = form.querySelector("[role=status]");
const bar = form.querySelector("progress");
const button = form.querySelector("button");

file.addEventListener("change", () => {
  const [chosen] = file.files;
  const complaint = chosen?.size > file.dataset.mostBytes ? file.dataset.tooLarge : "";
  file.setCustomValidity(complaint);
  status.textContent = complaint;
  if (savedAt) savedAt.value = chosen ? chosen.lastModified / 1000 : "";
});

form.addEventListener("dragover", (event) => {
  event.preventDefault();
  form.classList.add("dropping");
});
form.addEventListener("dragleave", () => form.classList.remove("dropping"));
form.addEventListener("drop", (event) => {
  event.preventDefault();
  form.classList.remove("dropping");
  const [dropped] = event.dataTransfer.files;
  if (!dropped) return;
  const one = new DataTransfer();
  one.items.add(dropped);
  file.files = one.files;
  file.dispatchEvent(new Event("change"));
});

function fail(words) {
  status.textContent = words;
  bar.hidden = true;
  button.disabled = false;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const request = new XMLHttpRequest();
  request.upload.addEventListener("progress", ({ loaded, total }) => (bar.value = loaded / total));
  request.addEventListener("error", () => fail("The upload was interrupted. Please try again."));
  request.addEventListener("load", () => {
    if (request.responseURL !== form.action) return location.assign(request.responseURL);
    fail(request.response?.querySelector(".errorlist")?.textContent ?? "The server refused the file.");
  });
  request.open("POST", form.action);
  request.responseType = "document";
  request.send(new FormData(form));
  status.textContent = "";
  bar.hidden = false;
  button.disabled = true;
});
