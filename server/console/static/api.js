// The key is in storage that only this origin can read. The cookie, which every
// port of the host gets, can't change anything.
const keyName = "gatehouse-key";

export const storedKey = () => localStorage.getItem(keyName);

export async function post(path, body = {}) {
  const headers = { "Content-Type": "application/json" };
  if (storedKey()) headers.Authorization = "Bearer " + storedKey();
  const answer = await fetch("/api/v1" + path, { method: "POST", headers, body: JSON.stringify(body) })
    .then((response) => response.json())
    .catch(() => ({ error: { message: "no answer came from the gateway", remedy: "Reload the page to see how things stand." } }));
  if (answer.error) throw new Error(`${answer.error.message}. ${answer.error.remedy ?? ""}`);
  return answer;
}

export async function signIn(code) {
  const { key } = await post("/sign-in", { code, replaces: storedKey() ?? "" });
  localStorage.setItem(keyName, key);
}

export async function signOut() {
  await post("/sign-out");
  localStorage.removeItem(keyName);
}
