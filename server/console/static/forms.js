// A form with data-post sends its fields to that route of the admin API. With
// data-confirm it asks first, with data-shows it fills that dialog from the answer,
// and with data-clears it is emptied once its fields have been taken.
// Its method is dialog, so that before this script has loaded it sends nothing, and puts no field in a URL.
import { post } from "./api.js";
import { refresh } from "./live.js";

export function showProblem(near, error) {
  const problem = Object.assign(document.createElement("p"), { className: "problem sentence", role: "alert", textContent: error.message });
  (near.closest(".card, section, .empty") ?? document.querySelector("main")).append(problem);
  problem.scrollIntoView({ block: "nearest" });
}

export async function submit(event) {
  const form = event.target;
  const { post: path, confirm: question, shows } = form.dataset;
  if (!path) return;
  event.preventDefault();
  if (form.ariaBusy || (question && !confirm(question))) return;
  for (const old of document.querySelectorAll("p.problem")) old.remove();
  form.ariaBusy = "true";
  const card = form.closest(".card");
  try {
    const answer = await post(path, Object.fromEntries(new FormData(form)));
    if ("clears" in form.dataset) form.reset();
    if (shows) showAnswer(document.getElementById(shows), answer);
    await refresh();
  } catch (error) {
    await refresh();
    showProblem(card ? document.getElementById(card.id) ?? card : form, error);
  }
  form.ariaBusy = null;
}

function showAnswer(dialog, answer) {
  const fields = dialog.querySelectorAll("[data-field]");
  for (const field of fields) field.textContent = answer[field.dataset.field];
  dialog.onclose = () => fields.forEach((field) => field.replaceChildren());
  dialog.showModal();
}

// copy leaves the text selected, for a page that may not use the clipboard.
export async function copy(button) {
  const source = button.previousElementSibling;
  getSelection().selectAllChildren(source);
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(source.textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}
