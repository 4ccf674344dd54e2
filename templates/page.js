// What is filtered and sorted is kept in the URL's fragment, and the page is drawn from that alone.
const FACETS = ["outcome", "state", "kind", "namespace", "cluster", "new", "root"];
const FILTERS = ["q", ...FACETS];
const PAGE_ROWS = 50;
const form = document.querySelector("#filters");
const roots = [...document.querySelectorAll('a[href^="#root="]')];
const collator = new Intl.Collator(undefined, { numeric: true });
const chosen = () => new URLSearchParams(location.hash.slice(1));
const textOf = (row) => row.text ??= [...row.element.cells].map((cell) => cell.textContent).join(" ").toLowerCase();

function choose(changes, { replace = false } = {}) {
  const choice = chosen();
  for (const [name, value] of Object.entries(changes)) value ? choice.set(name, value) : choice.delete(name);
  // Not `location.hash`, which jumps to the top when it is emptied.
  history[replace ? "replaceState" : "pushState"](null, "", `#${choice}`);
  draw();
}

function listing(section) {
  const body = section.querySelector("tbody");
  const more = section.querySelector(".more");
  const headers = [...section.querySelectorAll("th")];
  const sortName = `sort-${section.dataset.name}`;
  // A hidden row is one cluster's part of the row above it.
  const rows = [];
  for (const element of body.rows) {
    (element.hidden ? rows.at(-1).parts : rows).push({ element, facets: JSON.parse(element.dataset.facets), parts: [] });
    Object.assign(element, { hidden: false, tabIndex: -1 });
  }
  const isNumeric = headers.map((_, column) => rows.some((row) => row.element.cells[column].dataset.order));
  let matching = [];

  function showMore(count) {
    for (const row of matching.slice(body.rows.length, body.rows.length + count)) body.append(row.element);
    const left = matching.length - body.rows.length;
    more.hidden = !left;
    more.textContent = `Show ${Math.min(left, PAGE_ROWS)} more of ${left}`;
  }

  function sorted(some, order) {
    const sign = order.startsWith("-") ? -1 : 1;
    const column = headers.findIndex((header) => header.textContent === order.replace(/^-/, ""));
    headers.forEach((header, index) => header.ariaSort = index !== column ? null : sign > 0 ? "ascending" : "descending");
    if (column < 0) return some;
    const keyOf = (cell) => (isNumeric[column] ? cell.dataset.order : cell.firstChild?.textContent) ?? "";
    const compare = isNumeric[column] ? (a, b) => a - b : collator.compare;
    // No value is neither the least nor the most, so it comes last both ways.
    return some.map((row) => [keyOf(row.element.cells[column]), row])
      .sort(([a], [b]) => !a - !b || sign * compare(a, b)).map(([, row]) => row);
  }

  more.addEventListener("click", () => {
    const next = matching[body.rows.length].element;
    showMore(PAGE_ROWS);
    next.focus();
  });
  headers.forEach((header, column) => header.firstChild.addEventListener("click", () => {
    const [first, second] = (isNumeric[column] ? ["-", ""] : ["", "-"]).map((sign) => sign + header.textContent);
    choose({ [sortName]: chosen().get(sortName) === first ? second : first });
  }));
  return (choice, count) => {
    const exact = FACETS.filter((name) => choice.get(name));
    const words = (choice.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const hasWords = (row) => words.every((word) => textOf(row).includes(word));
    const passes = (row) => exact.every((name) => (row.facets[name] ?? choice.get(name)) === choice.get(name)) && hasWords(row);
    const found = rows.map((row) => {
      const parts = row.parts.filter(passes);
      const isWhole = parts.length === row.parts.length || !(parts.length || exact.length);
      return isWhole && passes(row) ? [row] : parts;
    }).filter((some) => some.length);
    matching = sorted(found.flat(), choice.get(sortName) ?? "");
    body.replaceChildren();
    showMore(count);
    const lacking = exact.filter((name) => !(name in (rows[0].parts[0] ?? rows[0]).facets));
    section.querySelector(".whole").textContent = lacking.length ? `not filtered by ${lacking.join(", ")}` : "";
    section.querySelector("output").textContent = found.length < rows.length ? `${found.length} of ${rows.length}` : rows.length;
    section.querySelector(".none").hidden = found.length > 0;
  };
}

function drawForm(choice) {
  for (const name of FILTERS) {
    const field = form.elements[name];
    const value = choice.get(name) ?? "";
    // A link may name what this page has no row for. It must still be seen to apply.
    if (field?.options && ![...field.options].some((one) => one.value === value)) field.add(new Option(value, value));
    if (field?.type === "checkbox") field.checked = Boolean(value);
    else if (field && field.value !== value) field.value = value;
  }
  const root = roots.find((link) => new URLSearchParams(link.hash.slice(1)).get("root") === choice.get("root"));
  const rootName = root?.closest("tr").cells[1].textContent ?? "a root cause that is over";
  const said = (name) => ({ q: `“${choice.get(name)}”`, new: "new", root: `under ${rootName}` })[name] ?? `${name} ${choice.get(name)}`;
  const applied = FILTERS.filter((name) => choice.get(name)).map(said);
  form.querySelector("#applied").textContent = applied.length ? `Tables show only: ${applied.join(" · ")}` : "";
  document.documentElement.classList.toggle("filtered", applied.length > 0);
}

const listings = [...document.querySelectorAll(".listing")].map(listing);

function draw(count = PAGE_ROWS) {
  drawForm(chosen());
  for (const drawListing of listings) drawListing(chosen(), count);
}

form.hidden = !listings.length;
form.addEventListener("input", ({ target }) => {
  const value = target.type === "checkbox" && !target.checked ? "" : target.value;
  // Typing makes one step of history, not one for each letter.
  choose({ [target.name]: value }, { replace: target.name === "q" && chosen().has("q") });
});
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", (event) => {
  event.preventDefault();
  choose(Object.fromEntries(FILTERS.map((name) => [name, ""])));
});
document.addEventListener("click", ({ target }) => {
  if (roots.includes(target)) setTimeout(() => document.querySelector(".listing + .listing tbody tr")?.focus());
  if (!target.matches(".copy")) return;
  document.querySelector(".copy.done")?.classList.remove("done");
  getSelection().selectAllChildren(target.previousSibling);
  // Not `navigator.clipboard`, which a page that is served over plain HTTP lacks.
  target.classList.toggle("done", document.execCommand("copy"));
});
addEventListener("beforeprint", () => draw(Infinity));
for (const event of ["hashchange", "afterprint"]) addEventListener(event, () => draw());
draw();
document.documentElement.classList.remove("loading");
