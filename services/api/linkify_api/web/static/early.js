// A page shows before its modules have loaded. What a person does meanwhile is held here, and done once they have.
// This is no module, so it runs before any of the page is shown.
{
  let held = []; // Null once the modules have run.

  /** Keep an event from the modules that are there already. Of its repeats only the last is kept. */
  const hold = (event, again, target = event.target) => {
    const { type } = event;
    event.stopImmediatePropagation();
    held = [...held.filter((one) => one.type !== type || one.target !== target), { type, target, again }];
  };
  const whileLoading = (type, listener) => addEventListener(type, (event) => held && listener(event), true);

  for (const type of ["input", "change", "toggle", "dropped"]) {
    whileLoading(type, (event) => hold(event, () => event.target.dispatchEvent(new CustomEvent(type, event))));
  }
  whileLoading("click", (event) => {
    const button = event.target.closest("button");
    if (button && !(button.form && button.type === "submit")) hold(event, () => button.click(), button);
  });
  whileLoading("submit", (event) => {
    if (event.target.hasAttribute("action")) return; // It needs no script.
    event.preventDefault();
    hold(event, () => event.target.requestSubmit(event.submitter));
  });

  addEventListener("DOMContentLoaded", () => {
    const waiting = held;
    held = null;
    for (const { again } of waiting) again();
  });

  // A page with a drop zone takes files anywhere, and the zone fires `dropped`. The entries show folders.
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      const zone = document.querySelector(".drop");
      if (!zone) return;
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type !== "drop" || !event.dataTransfer.files.length) return;
      const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
      zone.dispatchEvent(new CustomEvent("dropped", { bubbles: true, detail: { files: [...event.dataTransfer.files], entries } }));
    });
  }
}
