// Puts one view among those that the UI keeps in this browser, and leaves the operator's own alone.
function (namespace, name, query) {
  const key = "saved-workflow-queries", id = "gatehouse-waiting-approvals";
  const saved = JSON.parse(localStorage.getItem(key)) ?? {};
  const others = (saved[namespace] ?? []).filter(view => view.id !== id);
  saved[namespace] = [{id, name, query, type: "user"}, ...others];
  localStorage.setItem(key, JSON.stringify(saved));
}
