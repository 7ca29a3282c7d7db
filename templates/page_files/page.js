// The page works without this script. With it, an answer arrives without a reload, so a screen reader hears just that.
const byId = (id) => document.getElementById(id);
const form = byId("ask"), input = byId("text"), turns = byId("turns"), scroller = byId("scroller"), waiting = byId("waiting");
const NO_ANSWER = "The server's answer did not arrive. Ask again: the question will not be carried out twice.";
let queue = Promise.resolve(true), recalled = 0;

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
    for (const fold of part.querySelectorAll("details")) fold.open = byId(fold.id)?.open;
    if (byId(part.id)?.isEqualNode(part) === false) byId(part.id).replaceWith(part);
  }
  const shownAfter = (at) => wanted.slice(at + 1).map((entry) => byId(entry.id)).find(Boolean) ?? null;
  wanted.forEach((entry, at) => byId(entry.id) ?? turns.insertBefore(entry, shownAfter(at)));
}

// Fetch the page again, and show what has changed. The result is what went wrong, if anything did.
async function renew(address, options) {
  try {
    // The server carries a question out only once, so it is safe to send it again.
    const read = async () => { const response = await fetch(address, options); return [response.status, await response.text()]; };
    const [status, reply] = await read().catch(read), page = new DOMParser().parseFromString(reply, "text/html");
    if (!page.body.dataset.key) return status < 500 ? reply.slice(0, 300) : NO_ANSWER;
    show(page);
    return page.getElementById("problem").textContent;
  } catch {
    return NO_ANSWER;
  }
}

function showWaiting(text) {
  const entry = document.createElement("div");
  entry.innerHTML = '<p class="asked"><span></span></p><p class="answer quiet">Working on it…</p>';
  entry.querySelector("span").textContent = text;
  waiting.append(entry);
  scroller.scrollTop = scroller.scrollHeight;
  return entry;
}

function ask(fields, label) {
  const isBehindAnother = waiting.hasChildNodes(), entry = showWaiting(label);
  form.setAttribute("aria-busy", "true");
  byId("show-talk").checked = true;
  queue = queue.then(async (wasAnswered) => {
    // A question that was typed ahead of one that failed may be about another case, so it is given back too.
    const body = new URLSearchParams({ ...fields, count: form.elements.count.value, by_script: 1 });
    if (wasAnswered || !isBehindAnother) byId("problem").textContent = await renew(form.getAttribute("action"), { method: "POST", body });
    const isAnswered = !byId("problem").textContent, text = fields.text ?? fields.suggested;
    if (!isAnswered && text) input.value = (isBehindAnother ? [input.value, text] : [text, input.value]).filter(Boolean).join("\n");
    entry.remove();
    form.setAttribute("aria-busy", waiting.hasChildNodes());
    settle();
    byId("found")?.querySelector("button")?.focus();
    return isAnswered;
  });
}

document.addEventListener("submit", (event) => {
  if (!event.target.matches(".asks")) return;
  event.preventDefault();
  const button = event.submitter?.name === "suggested" ? event.submitter : null;
  // While a message waits, what was clicked may no longer mean what it shows. Only the end of the call can follow it.
  if (button && waiting.hasChildNodes() && (button.id !== "next-caller" || waiting.textContent.includes(button.value))) return;
  const { count, ...fields } = button ? { suggested: button.value } : Object.fromEntries(new FormData(event.target));
  const label = (fields.suggested ?? fields.text ?? fields.search ?? `${fields.column} = ${fields.value}`).trim();
  if (!button) event.target.querySelector("textarea, [type=search], [name=value], select").value = "";
  recalled = 0;
  input.focus();
  if (label) ask(fields, label);
});

document.addEventListener("click", async (event) => {
  // The second click of a double click would land on whatever the first one's answer has put there.
  if (event.detail > 1 && event.target.closest("button, a")) return event.preventDefault();
  const link = event.target.closest("a.in-place");
  if (!link) return;
  event.preventDefault();
  if (waiting.hasChildNodes()) return;
  byId("problem").textContent = await renew(link.href);
  (document.querySelector("#changing :is(select, [name=value])") ?? input).focus();
});

input.addEventListener("keydown", (event) => {
  if (event.isComposing || event.shiftKey) return;
  const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
  const asked = ["", ...new Set([...turns.querySelectorAll(".question > .typed")].map((text) => text.textContent).reverse())];
  if (!input.value) recalled = 0;
  if (event.key === "Enter") {
    event.preventDefault();
    form.requestSubmit();
  } else if (step && input.value === asked[recalled]) {
    event.preventDefault();
    recalled = Math.max(0, Math.min(recalled + step, asked.length - 1));
    input.value = asked[recalled];
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.querySelector("#found .in-place, #changing .in-place")?.click();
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
  if (!isText || event.target.matches("textarea, select, input:not([type=radio])")) return;
  byId("show-talk").checked = true;
  input.focus();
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
