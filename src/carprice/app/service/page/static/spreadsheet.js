// A file that is chosen or dropped goes to the service, and the priced one is saved.
async function price(file, status) {
  status.className = "hint";
  status.textContent = `Pricing ${file.name}…`;
  status.scrollIntoView({ block: "nearest" });
  try {
    const request = { method: "POST", body: file, headers: { "content-type": "application/octet-stream" } };
    const reply = await fetch(`price-file?name=${encodeURIComponent(file.name)}`, request);
    if (!reply.ok) throw new Error((await reply.json()).detail);
    const [name, notes] = ["x-name", "x-notes"].map((key) => decodeURIComponent(reply.headers.get(key)));
    const href = URL.createObjectURL(await reply.blob());
    const link = Object.assign(document.createElement("a"), { href, download: name, textContent: name });
    status.replaceChildren("Saved as ", link, `. ${notes}`);
    link.click();
  } catch (error) {
    status.className = "error";
    status.textContent = `${file.name} was not priced: ${error.message}`;
  }
  status.scrollIntoView({ block: "nearest" });
}

export function priceSpreadsheets(chooser, status) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const mark = (isOver) => document.body.classList.toggle("dropping", isOver);
  chooser.addEventListener("change", async () => {
    if (chooser.files.length) await price(chooser.files[0], status);
    chooser.value = "";
  });
  addEventListener("dragover", (event) => mark(hasFiles(event)) && event.preventDefault());
  addEventListener("dragleave", () => mark(false));
  addEventListener("drop", async (event) => {
    mark(false);
    if (!hasFiles(event)) return;
    event.preventDefault();
    for (const file of [...event.dataTransfer.files]) await price(file, status);
  });
}
