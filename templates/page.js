for (const listing of document.querySelectorAll(".listing")) {
  const body = listing.querySelector("tbody");
  const rows = [...body.rows];
  const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase());

  listing.querySelector("input").addEventListener("input", (event) => {
    const words = event.target.value.toLowerCase().split(/\s+/);
    rows.forEach((row, index) => { row.hidden = !words.every((word) => texts[index].includes(word)); });
    const shown = rows.filter((row) => !row.hidden).length;
    listing.querySelector("output").textContent = shown < rows.length ? `${shown} of ${rows.length}` : shown;
  });

  const headers = [...listing.querySelectorAll("th")];
  const collator = new Intl.Collator(undefined, { numeric: true });
  headers.forEach((header, column) => header.querySelector("button").addEventListener("click", () => {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headers.forEach((other) => other.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const key = (row) => row.cells[column].dataset.order ?? row.cells[column].textContent;
    body.replaceChildren();
    for (const row of [...rows].sort((a, b) => sign * collator.compare(key(a), key(b)))) body.append(row);
  }));
}
