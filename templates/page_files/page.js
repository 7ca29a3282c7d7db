// The page works without this script. With it, an answer arrives without a reload, so a screen reader hears just that.
const byId = (id) => document.getElementById(id);
const form = byId("ask"), input = byId("text"), turns = byId("turns"), scroller = byId("scroller");
let queue = Promise.resolve();

function settle() {
  // The address names the conversation, so that a reload keeps it, and no longer holds the token.
  history.replaceState(null, "", `?c=${document.body.dataset.key}`);
  const last = turns.querySelector(`[data-turn="${form.elements.count.value - 1}"]`);
  scroller.scrollTop = last ? last.offsetTop - 8 : 0;
}

function show(page) {
  if (page.body.dataset.key !== document.body.dataset.key) turns.replaceChildren();
  document.body.dataset.key = page.body.dataset.key;
  document.title = page.title;
  form.setAttribute("action", page.getElementById("ask").getAttribute("action"));
  // Only what has changed is touched, since a screen reader says all that is added. Turns before `renewed` were not sent.
  const isRenewed = (entry) => Number(entry.dataset.start) >= Number(page.body.dataset.renewed);
  const wanted = [...page.getElementById("turns").children], ids = new Set(wanted.map((entry) => entry.id));
  for (const entry of [...turns.children]) if (isRenewed(entry) && !ids.has(entry.id)) entry.remove();
  for (const part of page.querySelectorAll("[data-fresh]")) {
    if (byId(part.id)?.isEqualNode(part) === false) byId(part.id).replaceWith(part);
  }
  const shownAfter = (at) => wanted.slice(at + 1).map((entry) => byId(entry.id)).find(Boolean) ?? null;
  wanted.forEach((entry, at) => byId(entry.id) ?? turns.insertBefore(entry, shownAfter(at)));
  settle();
}

async function ask(text) {
  form.setAttribute("aria-busy", "true");
  let problem = "The server did not answer. Ask again: the question will not be carried out twice.";
  try {
    const body = new URLSearchParams({ text, count: form.elements.count.value, by_script: 1 });
    const response = await fetch(form.getAttribute("action"), { method: "POST", body });
    const reply = await response.text(), page = new DOMParser().parseFromString(reply, "text/html");
    problem = page.getElementById("problem")?.textContent ?? (response.status < 500 ? reply.slice(0, 300) : problem);
    if (page.body.dataset.key) show(page);
  } catch {}
  byId("problem").textContent = problem;
  if (problem) input.value = [text, input.value].filter(Boolean).join("\n");
  form.setAttribute("aria-busy", "false");
  return !problem;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  // While a message waits, an alternative would be taken for one of that message.
  if (event.submitter?.closest(".alternatives") && form.getAttribute("aria-busy") === "true") return;
  const suggested = event.submitter?.name === "suggested" && event.submitter.value;
  const text = suggested || input.value.trim();
  if (!suggested) input.value = "";
  input.focus();
  if (!text) return;
  // A question that was typed ahead of one that failed may be about another case, so it is given back too.
  const isWaiting = form.getAttribute("aria-busy") === "true";
  queue = queue.then((wasAnswered) => (isWaiting && !wasAnswered ? void (input.value += `\n${text}`) : ask(text)));
});

input.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    form.requestSubmit();
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "F4" || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (!event.repeat) byId("next-caller")?.click();
});

// Typing or pasting anywhere goes to the input.
document.addEventListener("keydown", (event) => {
  const isCommand = event.ctrlKey || event.metaKey || event.altKey;
  const isText = isCommand ? event.key === "v" : event.key.length === 1 && event.key !== " ";
  if (isText && event.target !== input) input.focus();
});

document.addEventListener("click", async (event) => {
  const text = event.target.dataset?.copy;
  if (text === undefined) return;
  const label = (event.target.dataset.label ??= event.target.textContent);
  const isCopied = await (navigator.clipboard?.writeText(text).then(() => true, () => false) ?? false);
  if (!isCopied) getSelection().selectAllChildren(event.target.closest("blockquote, .answer"));
  byId("status").textContent = event.target.textContent = isCopied ? "Copied" : "Selected: press Ctrl+C";
  setTimeout(() => { event.target.textContent = label; byId("status").textContent = ""; }, 2000);
});

settle();
