// Sending a file with a progress bar.
import { untilAnswered } from "./api.js";

export function showProgress(text, done, total) {
  const progress = document.getElementById("progress");
  const [bar, label] = progress.children;
  progress.hidden = !text;
  label.textContent = text;
  if (total) Object.assign(bar, { max: total, value: done });
  else bar.removeAttribute("value");
}

/** Resolves to the finished XMLHttpRequest: fetch cannot report how much of a body has been sent. It stops once `isOutdated`. */
export async function sendFile(url, body, whileWaiting, isOutdated, responseType = "text") {
  const send = (headers) => new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType });
    request.open("POST", url);
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => (isOutdated() ? request.abort() : showProgress("Sending", event.loaded, event.total));
    request.upload.onload = () => isOutdated() || showProgress(whileWaiting);
    request.onabort = () => resolve({ status: 400, text: "" }); // As a refusal, so that it is not sent again.
    request.onload = async () => resolve({ request, status: request.status, text: request.status < 300 ? "" : await new Response(request.response).text() });
    request.onerror = reject;
    request.send(body);
  });
  // Few tries: a file that has changed on disk fails as a broken connection does, every time.
  return (await untilAnswered(send, 4)).request;
}
