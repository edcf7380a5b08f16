// Comforts for every page. All of them work without this.

const names = new Intl.DisplayNames(["en"], { type: "language" });
for (const element of document.querySelectorAll("[data-language]")) {
  if (/^[a-z]{2,3}$/.test(element.dataset.language)) {
    element.textContent = names.of(element.dataset.language);
  }
}

document.querySelector(".top [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });

addEventListener("keydown", (event) => {
  const box = document.querySelector("input[type=search]");
  if (event.key === "/" && box && !event.target.closest("input, textarea, select")) {
    event.preventDefault();
    box.select();
  }
});

// Starting a run or learning can take seconds, and must not be sent twice meanwhile.
addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.target.ariaBusy) event.preventDefault();
  event.target.ariaBusy = "true";
});
addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});
