// Makes the playground follow each change. Without this, its button does the same.
"use strict";

const form = document.getElementById("playground");
let timer, underWay;

async function rank() {
  underWay?.abort();
  underWay = new AbortController();
  let result;
  try {
    const response = await fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)), signal: underWay.signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    result = page.getElementById("result") ?? failure(page.querySelector("[role=alert]")?.textContent ?? "Reload the page to sign in again.");
  } catch (error) {
    if (error.name === "AbortError") return;
    result = failure("osr did not answer. Is it still running?");
  }
  document.getElementById("result").replaceChildren(...result.childNodes);
  document.getElementById("announce").textContent = document.querySelector("#result .story").textContent;
}

// failure stands in for a ranking, since an old one must not pass for the answer.
function failure(text) {
  const result = document.createDocumentFragment();
  result.append(Object.assign(document.createElement("p"), { className: "card story bad", textContent: text }));
  return result;
}

form?.addEventListener("input", ({ target }) => {
  if (target.type === "range") target.nextElementSibling.textContent = target.valueAsNumber.toFixed(2);
  clearTimeout(timer);
  timer = setTimeout(rank, 60);
});

form?.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.submitter?.name === "example") form.elements.prompt.value = event.submitter.value;
  rank();
});
