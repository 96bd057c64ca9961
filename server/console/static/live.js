// A page stays current by fetching itself again. Within each [data-live] region,
// a child stays untouched for as long as its id and data-revision do.
import { showTimes } from "./times.js";

const cardsKept = 100;
let latest = Promise.resolve();
let queued = false;

export function refresh() {
  if (!queued) {
    queued = true;
    latest = latest.then(() => {
      queued = false;
      return load().catch(() => {}); // the event stream reports an outage
    });
  }
  return latest;
}

async function load() {
  const url = new URL(location);
  url.searchParams.set("live", "true");
  // A card that has ended leaves only while nobody is looking, so that no button moves under a pointer.
  const tidy = document.hidden || document.querySelectorAll(".card").length > cardsKept;
  const have = [...document.querySelectorAll(tidy ? ".card[data-open]" : ".card")].map((card) => card.id);
  url.searchParams.set("have", have.join(" "));
  const response = await fetch(url);
  if (response.status === 401) return location.reload();
  if (!response.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  showTimes(fresh);
  for (const region of document.querySelectorAll("[data-live]")) {
    reconcile(region, fresh.getElementById(region.id), have);
  }
}

function reconcile(region, fresh, have) {
  const shown = new Map([...region.children].map((child) => [child.id, child]));
  const focused = [...region.children].find((child) => child.contains(document.activeElement));
  const wanted = [...fresh.children].map((child) => {
    const old = shown.get(child.id);
    if (old && old.dataset.revision === child.dataset.revision) return old;
    if (have.includes(child.id)) child.querySelector("[data-keep]").replaceWith(old.querySelector("[data-keep]"));
    return child;
  });
  for (const child of shown.values()) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, i) => {
    if (region.children[i] !== child) region.insertBefore(child, region.children[i]);
  });
  if (focused && !focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
}
