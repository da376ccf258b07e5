// The service renders the page for the car in its address. This script keeps the two in step.
import { offerSuggestions } from "./suggestions.js";
import { priceSpreadsheets } from "./spreadsheet.js";

const form = document.querySelector("form");
const inputs = [...form.querySelectorAll("input")];
const byId = (id) => document.getElementById(id);
let pending;

function address() {
  const filled = inputs.filter((input) => input.value.trim());
  const query = new URLSearchParams(filled.map((input) => [input.name, input.value]));
  return location.pathname + (filled.length ? `?${query}` : "");
}

// Unlike fetch, this gives a parsed document, so the script never handles markup as text.
function load(url) {
  pending = Object.assign(new XMLHttpRequest(), { responseType: "document" });
  pending.open("GET", url);
  pending.send();
  return new Promise((resolve) => {
    pending.onload = pending.onerror = ({ target }) => resolve(target.status === 200 && target.response);
  });
}

// A price must never stand beside details that it was not made from.
function withdrawAnswer() {
  pending?.abort();
  document.body.classList.add("stale");
}

function show(page) {
  document.title = page.title;
  for (const part of document.querySelectorAll("[data-live]")) {
    part.replaceChildren(...page.getElementById(part.id).childNodes);
  }
  for (const input of inputs) input.ariaInvalid = page.getElementById(input.id).ariaInvalid;
  document.body.classList.remove("stale");
}

async function update() {
  withdrawAnswer();
  history.replaceState(null, "", address());
  const page = await load(address());
  if (!page) {
    const textContent = "The service did not answer. Is it running?";
    const message = Object.assign(document.createElement("p"), { className: "error", textContent });
    byId("problem").replaceChildren(message);
  } else if (page.querySelector("form").dataset.model === form.dataset.model) {
    show(page);
  } else {
    location.reload(); // a new model may have other fields
  }
}

function reveal() {
  const invalid = form.querySelector("[aria-invalid]");
  invalid?.closest("details")?.setAttribute("open", "");
  invalid?.focus();
  const wanted = form.querySelector(".error") ?? document.querySelector(".headline");
  wanted?.scrollIntoView({ block: invalid ? "center" : "nearest" });
}

form.addEventListener("input", withdrawAnswer);
form.addEventListener("change", update);
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  await update();
  reveal();
});
byId("answer").addEventListener("click", ({ target }) => target.id === "print" && print());

history.replaceState(null, "", address()); // drops the token, which a cookie now holds
if (form.querySelector(".error")) reveal();
offerSuggestions(inputs.filter((input) => input.role === "combobox"));
priceSpreadsheets(document.querySelector("[type=file]"), byId("upload"));
