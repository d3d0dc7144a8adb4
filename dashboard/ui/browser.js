// Keeps the token of this tab's work, and of the browser's latest. It is never in the address.
export default function ({ data, setStateValue, setTriggerValue }) {
  const key = `clusterlab:${data.base}`;
  let kept = null;
  // The tab that was used last is the one to come back to.
  const claim = () => {
    try {
      if (data.kept?.has_work) localStorage.setItem(key, JSON.stringify(data.kept));
    } catch {}
  };
  document.onpointerdown = document.onkeydown = claim;
  try {
    if (data.greeting) {
      kept = JSON.parse(sessionStorage.getItem(key) ?? localStorage.getItem(key));
      if (JSON.parse(localStorage.getItem(key))?.token === kept?.token) localStorage.removeItem(key);
    } else {
      const text = JSON.stringify(data.kept);
      sessionStorage.setItem(key, text);
      if (data.kept.has_work) localStorage.setItem(key, text);
      else if (JSON.parse(localStorage.getItem(key))?.token === data.kept.token) localStorage.removeItem(key);
    }
  } catch {
    // With storage turned off, work lasts as long as the page.
  }
  if (data.greeting) setStateValue("answer", { greeting: data.greeting, ...kept });

  // After a long time offline the server has closed the tab's session, and waits for a click to start another.
  const { element, attribute, up } = data.connection;
  const page = document.querySelector(element);
  const watcher = new MutationObserver(() => page.getAttribute(attribute) === up && setTriggerValue("back", true));
  watcher.observe(page, { attributeFilter: [attribute] });
  return () => watcher.disconnect();
}
