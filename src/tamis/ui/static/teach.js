// Answering by keyboard. The current page is the one that holds the focus, and there may be none.

const form = document.querySelector("#lessons");
const lessons = [...document.querySelectorAll(".lesson")];
let lastPlace = 0;

function visit(place) {
  const target = lessons[Math.max(place, 0)] ?? form.querySelector("button");
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: "nearest" });
}

function placeOf(element) {
  const place = lessons.indexOf(element.closest(".lesson"));
  return place < 0 && form.contains(element) ? lessons.length : place;
}

// On an Arabic or a Cyrillic keyboard, a key counts as the Latin letter in its place.
function keyOf({ key, code }) {
  return (/^[ -~]+$/.test(key) ? key : code.replace(/^(Key|Digit)/, "")).toLowerCase();
}

function press(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const key = keyOf(event);
  const place = placeOf(event.target);
  const answers = lessons[place]?.querySelectorAll("[data-key]") ?? [];
  const answer = [...answers].find((input) => input.dataset.key === key);
  if (answer) {
    answer.checked = true;
    answer.closest("details")?.setAttribute("open", "");
    visit(place + 1);
  } else if (key === "j" || key === "k") {
    visit(place < 0 ? lastPlace : place + (key === "j" ? 1 : -1));
  } else if (key === "enter" && lessons.includes(event.target)) {
    form.requestSubmit();
  }
}

if (form) {
  addEventListener("keydown", press);
  form.addEventListener("focusin", (event) => (lastPlace = placeOf(event.target)));
  lessons[0].focus({ preventScroll: true });
}
