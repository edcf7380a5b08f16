// Says what the export will hold, whenever a choice changes.

const form = document.querySelector("#export");
const size = form.querySelector("#size");
let latest;

async function count() {
  latest?.abort();
  const { signal } = (latest = new AbortController());
  const query = new URLSearchParams(new FormData(form));
  const text = await fetch(`/export/size?${query}`, { signal })
    .then((answer) => answer.text())
    .catch(() => "");
  if (signal.aborted) return;
  const page = new DOMParser().parseFromString(text, "text/html");
  size.replaceChildren(...page.querySelectorAll("[role=alert], #size > *"));
}

form.querySelector("[formaction]").hidden = true;
form.addEventListener("change", () => {
  document.querySelector("main > [role=alert]")?.remove();
  count();
});
if (!document.querySelector("[role=alert]")) count();
