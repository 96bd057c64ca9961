// A page stays current by fetching itself again. Within each [data-live] region,
// a child stays untouched for as long as its id and data-revision do.
// A [data-grows] list only gains the children that follow the cursor in that attribute.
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
  const growing = document.querySelector("[data-grows]");
  if (growing) url.searchParams.set("after", growing.dataset.grows);
  const response = await fetch(url);
  if (response.status === 401) return location.reload();
  if (!response.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  showTimes(fresh);
  for (const region of document.querySelectorAll("[data-live]")) {
    reconcile(region, fresh.getElementById(region.id), have);
  }
  if (growing) grow(growing, fresh.getElementById(growing.id));
}

// grow follows the list's end, unless its reader has scrolled away from that.
function grow(list, fresh) {
  if (!fresh.children.length) return;
  const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 40;
  list.append(...fresh.children);
  list.dataset.grows = fresh.dataset.grows;
  if (atEnd) list.scrollTop = list.scrollHeight;
}

function reconcile(region, fresh, have) {
  const shown = new Map([...region.children].map((child) => [child.id, child]));
  const focused = [...region.children].find((child) => child.contains(document.activeElement));
  const scrolled = new Map();
  const wanted = [...fresh.children].map((child) => {
    const old = shown.get(child.id);
    if (old && old.dataset.revision === child.dataset.revision) return old;
    if (have.includes(child.id)) child.querySelector("[data-keep]").replaceWith(old.querySelector("[data-keep]"));
    if (old?.scrollLeft) scrolled.set(child, old.scrollLeft);
    return child;
  });
  for (const child of shown.values()) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, i) => {
    if (region.children[i] !== child) region.insertBefore(child, region.children[i]);
  });
  for (const [child, left] of scrolled) child.scrollLeft = left;
  if (focused && !focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
}
