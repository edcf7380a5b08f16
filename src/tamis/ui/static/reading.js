// Shows how a file of start addresses or of topics is read, as soon as it is chosen.

for (const input of document.querySelectorAll("#seeds, #topics")) {
  const shown = document.querySelector(`#${input.id}-reading`);
  input.addEventListener("change", async () => {
    shown.replaceChildren();
    const [file] = input.files;
    if (!file) return;
    const body = new FormData();
    body.append(input.name, file);
    const answer = await fetch("/reading", { method: "post", body });
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    if (input.files[0] === file) shown.replaceChildren(...page.querySelectorAll(".reading"));
  });
}
