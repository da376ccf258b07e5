// A list of our own, because a <datalist> hides values unless they hold the typed text unbroken.
const listOf = (input) => document.getElementById(input.getAttribute("aria-controls"));
const isList = (input) => input.parentElement.classList.contains("tags");
let pending;

function close(input) {
  pending?.abort();
  listOf(input).hidden = true;
  input.ariaExpanded = "false";
  input.removeAttribute("aria-activedescendant");
}

async function open(input, inputs, typed) {
  pending?.abort();
  pending = new AbortController();
  const car = inputs.map((each) => [each.dataset.field, each === input ? typed : each.value]);
  const request = { method: "POST", body: JSON.stringify(Object.fromEntries(car)), signal: pending.signal };
  const values = await fetch(`suggest?field=${encodeURIComponent(input.dataset.field)}`, request)
    .then((reply) => (reply.ok ? reply.json() : []))
    .catch(() => null);
  if (!values) return;
  const list = listOf(input);
  const option = (textContent, n) =>
    Object.assign(document.createElement("li"), { textContent, role: "option", id: `${list.id}-${n}` });
  list.replaceChildren(...values.map(option));
  list.hidden = !values.length;
  input.ariaExpanded = String(!list.hidden);
  input.removeAttribute("aria-activedescendant");
}

function active(input) {
  return document.getElementById(input.getAttribute("aria-activedescendant"));
}

function move(input, step) {
  const options = [...listOf(input).children];
  const from = options.indexOf(active(input));
  const next = options.at(from < 0 && step < 0 ? -1 : (from + step) % options.length);
  for (const option of options) option.ariaSelected = String(option === next);
  input.setAttribute("aria-activedescendant", next.id);
  next.scrollIntoView({ block: "nearest" });
}

function choose(input, option) {
  const earlier = isList(input) ? input.value.split(",").slice(0, -1) : [];
  input.value = [...earlier.map((tag) => tag.trim()), option.textContent].join(", ");
  close(input);
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

function onKey(event, input, inputs) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    if (listOf(input).hidden) open(input, inputs, "");
    else move(input, step);
  } else if (["Enter", "Tab"].includes(event.key) && active(input)) {
    if (event.key === "Enter") event.preventDefault();
    choose(input, active(input));
  } else if (["Enter", "Escape"].includes(event.key)) {
    close(input);
  }
}

export function offerSuggestions(inputs) {
  for (const input of inputs) {
    const typed = () => (isList(input) ? input.value.split(",").at(-1) : input.value);
    // On arrival every value is offered, so that one already there hides no other.
    input.addEventListener("focus", () => input.ariaInvalid || open(input, inputs, ""));
    input.addEventListener("input", () => open(input, inputs, typed()));
    input.addEventListener("blur", () => close(input));
    input.addEventListener("keydown", (event) => onKey(event, input, inputs));
    listOf(input).addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus
    listOf(input).addEventListener("click", ({ target }) => target.role === "option" && choose(input, target));
  }
}
