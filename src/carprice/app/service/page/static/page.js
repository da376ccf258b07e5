// Users' text reaches the page only as text nodes, never as markup.
const SHOWN_REASONS = 11;
const SHOWN_DETAILS = 6;

const byId = (id) => document.getElementById(id);
const form = document.querySelector("form");
const inputs = [...form.querySelectorAll("input")];
const inputFor = (name) => inputs.find((input) => input.dataset.field === name);
const spaced = (text) => text.replaceAll("_", " ").replace(/,(?=\p{L})/gu, ", ");
const labelOf = (name) => inputFor(name)?.labels[0].textContent ?? spaced(name);
const valuesOf = (some) => Object.fromEntries(some.map((i) => [i.dataset.field, i.value]));

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function chip(name, value) {
  return element("span", "chip", element("span", "name", labelOf(name)), " ", spaced(value));
}

function money(amount) {
  const digits = amount < 100 ? 2 : 0;
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  const number = amount.toLocaleString("en-US", options);
  const unit = document.body.dataset.unit;
  return /^\p{Sc}$/u.test(unit) ? unit + number : `${number} ${unit}`.trim();
}

// Replies can arrive out of order, so each kind of request cancels the one before it.
const pending = new Map();
async function post(path, query, car) {
  pending.get(path)?.abort();
  pending.set(path, new AbortController());
  const { signal } = pending.get(path);
  const reply = await fetch(path + query, { method: "POST", body: JSON.stringify(car), signal });
  return { ok: reply.ok, content: await reply.json() };
}

function showQuote({ predicted_price, price_low, price_high, range_level, notes }) {
  byId("price").textContent = money(predicted_price);
  byId("range").textContent =
    range_level === null
      ? ""
      : `${+(100 * range_level).toFixed(1)}% range: ${money(price_low)} to ${money(price_high)}`;
  const texts = notes.slice(0, SHOWN_DETAILS).map(spaced);
  const items = texts.map((text) => element("li", "", text));
  const rest = notes.slice(SHOWN_DETAILS).map((note) => element("p", "", spaced(note)));
  const more = element("details", "", element("summary", "", `${rest.length} more`), ...rest);
  byId("notes").replaceChildren(...items, ...(rest.length ? [element("li", "", more)] : []));
}

function showReasons({ typical_price, adjustments }) {
  byId("typical").textContent =
    `Start from a typical ${money(typical_price)}, and apply each step in turn.`;
  const shown = adjustments.length > SHOWN_REASONS ? SHOWN_REASONS - 1 : SHOWN_REASONS;
  const steps = adjustments
    .slice(0, shown)
    .map((step) => [labelOf(step.column), spaced(step.value), step.log_effect]);
  const rest = adjustments.slice(shown);
  const restEffect = rest.reduce((sum, step) => sum + step.log_effect, 0);
  if (rest.length) steps.push([`${rest.length} more`, "", restEffect]);
  const largest = Math.max(0.01, ...steps.map((step) => Math.abs(step[2])));
  const rows = steps.map(([label, value, effect]) => {
    const bar = element("div", effect < 0 ? "bar down" : "bar up");
    bar.style.width = `${(50 * Math.abs(effect)) / largest}%`;
    const percent = Math.abs(100 * Math.expm1(effect));
    const size = `${effect < 0 ? "−" : "+"}${percent.toFixed(percent < 10 ? 1 : 0)}%`;
    const name = element("th", "", element("span", "name", label), " ", value);
    return element("tr", "", name, element("td", "chart", bar), element("td", "amount", size));
  });
  byId("reasons").replaceChildren(...rows);
}

function showAssumed({ assumed }) {
  const guesses = Object.entries(assumed).map(([name, value]) => chip(name, value));
  const lead = guesses.length ? "Not given, but probably: " : "";
  byId("assumed").replaceChildren(lead, ...guesses);
}

function showComparables({ comparables, comparables_note }) {
  byId("comparables-note").textContent =
    comparables_note ?? "Their prices, and where they differ from your details.";
  const rows = (comparables ?? []).map(({ name, row, price, differences }) => {
    const names = inputs.map((i) => i.dataset.field).filter((n) => Object.hasOwn(differences, n));
    const chips = names.slice(0, SHOWN_DETAILS).map((field) => chip(field, differences[field]));
    const hidden = names.length - chips.length;
    const tail = hidden ? `and ${hidden} more` : names.length ? "" : "Same in every field given";
    const title = element("div", "", [name, row && `row ${row}`].filter(Boolean).join(", "));
    const cell = element("td", "", title, ...chips, element("span", "name", tail));
    return element("tr", "", element("th", "amount", money(price)), cell);
  });
  byId("comparables").replaceChildren(...rows);
}

function showProblem({ detail, field }) {
  const input = inputFor(field);
  byId(input ? `${input.id}-error` : "problem").textContent = detail;
  input?.setAttribute("aria-invalid", "true");
  input?.closest("details")?.setAttribute("open", "");
  input?.focus();
}

// A price must never stand beside details that it was not made from.
function withdrawResult() {
  pending.get("explain")?.abort();
  document.body.classList.add("stale");
}

function clearProblems() {
  for (const message of form.querySelectorAll(".error")) message.textContent = "";
  for (const input of inputs) input.removeAttribute("aria-invalid");
}

async function estimate() {
  let reply = { ok: false, content: { detail: "The service did not answer. Is it running?" } };
  try {
    reply = await post("explain", "", valuesOf(inputs));
  } catch (error) {
    if (error.name === "AbortError") return false;
  }
  clearProblems();
  document.body.classList.remove("stale");
  byId("result").hidden = byId("similar").hidden = !reply.ok;
  const parts = [showQuote, showReasons, showAssumed, showComparables];
  for (const show of reply.ok ? parts : [showProblem]) {
    show(reply.content);
  }
  return reply.ok;
}

async function suggest({ target }) {
  if (!target.list) return;
  const query = `?field=${encodeURIComponent(target.dataset.field)}`;
  const named = valuesOf(inputs.filter((input) => input.list));
  const reply = await post("suggest", query, named).catch(() => null);
  if (reply?.ok) target.list.replaceChildren(...reply.content.map((level) => new Option(level)));
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (await estimate()) byId("price").parentElement.scrollIntoView({ block: "nearest" });
});
form.addEventListener("reset", () => setTimeout(estimate));
form.addEventListener("focusin", suggest);
form.addEventListener("input", suggest);
form.addEventListener("input", withdrawResult);
byId("clear").addEventListener("click", () => {
  for (const input of inputs) input.value = "";
  clearProblems();
  withdrawResult();
  inputs[0].focus();
});
estimate();
