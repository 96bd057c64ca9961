// One tab holds the event stream and tells the others, since a browser opens only
// six connections to a host. Over plain HTTP off loopback there are no locks, and each tab holds its own.
const retryMS = 2000;

// followApprovals calls show with how the approvals stand, or with null while the gateway is out of reach.
export function followApprovals(show) {
  const tabs = new BroadcastChannel("gatehouse");
  tabs.onmessage = ({ data }) => show(data);
  const tell = (waiting) => {
    tabs.postMessage(waiting);
    show(waiting);
  };
  if (navigator.locks) navigator.locks.request("gatehouse-events", () => new Promise(() => listen(tell)));
  else listen(show);
}

let announced;

function listen(tell, retrying = false) {
  const stream = new EventSource("/api/v1/events");
  stream.addEventListener("approvals", ({ data }) => {
    retrying = false;
    const waiting = JSON.parse(data);
    announce(waiting.newest.filter((approval) => approval.may_decide && approval.state !== "approved"));
    tell(waiting);
  });
  stream.onerror = () => {
    stream.close();
    // A stream also ends when its tab is left, so only a failed retry is an outage.
    if (retrying) tell(null);
    setTimeout(() => listen(tell, true), retryMS);
  };
}

// announce raises a notification for each that has come to need the person since this tab began to listen.
function announce(approvals) {
  const first = !announced;
  announced ??= new Set();
  for (const { id, state, verb, person } of approvals) {
    const tag = id + state;
    if (!first && !announced.has(tag) && window.Notification?.permission === "granted") {
      const title = state === "unknown" ? `Nobody knows whether ${verb} ran` : `${verb} needs your approval`;
      notify(title, { body: `Asked for ${person}`, tag, icon: "/static/icon.svg" }, "/approvals/" + id);
    }
    announced.add(tag);
  }
}

function notify(title, options, path) {
  try {
    new Notification(title, options).onclick = () => window.open(path);
  } catch {
    // Android allows them only from a service worker. The title still has the count.
  }
}
