// The server writes times in UTC. These are the reader's own.
const exact = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const units = [["day", 86400], ["hour", 3600], ["minute", 60]];

function fromNow(at) {
  const seconds = (at - Date.now()) / 1000;
  const [unit, size] = units.find(([, size]) => Math.abs(seconds) >= 1.5 * size) ?? ["second", 1];
  return relative.format(Math.round(seconds / size), unit);
}

export function showTimes(root, selector = "time") {
  for (const time of root.querySelectorAll(selector)) {
    const at = new Date(time.dateTime);
    time.title = at.toString();
    const text = "relative" in time.dataset ? fromNow(at) : exact.format(at);
    if (time.textContent !== text) time.textContent = text;
  }
}

// useLocalTimes lets a form take local times, and send RFC 3339 and no empty field.
export function useLocalTimes(form) {
  const inputs = form.querySelectorAll("[data-at]");
  for (const input of inputs) {
    const at = new Date(input.dataset.at);
    if (!isNaN(at)) input.value = new Date(at - at.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
  }
  form.addEventListener("formdata", ({ formData }) => {
    for (const { name, value } of inputs) if (value) formData.set(name, new Date(value).toISOString());
    for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  });
}
