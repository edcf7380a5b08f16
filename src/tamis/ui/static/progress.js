// Fetches the progress panel again while a run goes on, and the rest of the page when it has ended.

const PAUSE_MS = 700;
const live = (root) => root.querySelector("#progress[data-live]");
const fetched = async (path) => new DOMParser().parseFromString(await (await fetch(path)).text(), "text/html");

// A form that is being filled in, or that was refused, must outlast the run.
const form = document.querySelector("#run");
let isInUse = form?.hasAttribute("data-refused");
form?.addEventListener("input", () => (isInUse = true));
document.querySelector("#stop")?.addEventListener("submit", (event) => {
  event.preventDefault();
  fetch("/api/stop", { method: "post" });
});

async function finish() {
  const page = await fetched(location.pathname);
  if (!isInUse) return location.replace(location.pathname);
  for (const id of ["top", "run-controls", "progress", "saved"]) {
    const fresh = page.getElementById(id);
    if (fresh) document.getElementById(id).replaceWith(fresh);
  }
}

while (live(document)) {
  await new Promise((resume) => setTimeout(resume, PAUSE_MS));
  const page = await fetched("/progress").catch(() => null);
  if (!page) {
    live(document).querySelector("h2").textContent = "The server does not answer. Trying again…";
  } else if (live(page)) {
    live(document).replaceWith(live(page));
  } else {
    await finish();
    break;
  }
}
