// Fetches the progress panel again while a run goes on, and the whole page when it has ended.

const PAUSE_MS = 700;
const live = (root) => root.querySelector("#progress[data-live]");

while (live(document)) {
  await new Promise((resume) => setTimeout(resume, PAUSE_MS));
  const answer = await fetch("/progress").catch(() => null);
  if (!answer) {
    live(document).querySelector("h2").textContent = "The server does not answer. Trying again…";
    continue;
  }
  const panel = live(new DOMParser().parseFromString(await answer.text(), "text/html"));
  if (!panel) {
    location.replace(location.pathname);
    break;
  }
  live(document).replaceWith(panel);
}
