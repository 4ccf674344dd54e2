// What is filtered and sorted is kept in the URL's fragment, and the page is drawn from that alone.
const FACETS = ["outcome", "state", "kind", "namespace", "cluster", "new", "root"];
const FILTERS = ["q", ...FACETS];
const PAGE_ROWS = 50;
const form = document.querySelector("#filters");
const main = document.querySelector("main");
const usualOrder = [...main.children];
const rootLinks = [...document.querySelectorAll('a[href^="#root="]')];
const collator = new Intl.Collator(undefined, { numeric: true });
const chosen = () => new URLSearchParams(location.hash.slice(1));
const rootOf = (link) => new URLSearchParams(link.hash.slice(1)).get("root");
const cellOf = (element, column) => element.querySelector(`[data-column="${column}"]`);
const textOf = (row) => row.text ??= [...row.element.cells].map((cell) => cell.textContent).join(" ").toLowerCase();

function choose(changes, { replace = false } = {}) {
  const choice = chosen();
  for (const [name, value] of Object.entries(changes)) value ? choice.set(name, value) : choice.delete(name);
  // We do not set `location.hash`, because the page jumps to the top when that is emptied.
  history[replace ? "replaceState" : "pushState"](null, "", `#${choice}`);
  draw();
}

function readRows(body) {
  const rows = [];
  for (const element of body.rows) {
    const members = JSON.parse(element.dataset.members ?? "[]").map(([facets, text]) => ({ facets, text: text.toLowerCase() }));
    const row = { element, facets: JSON.parse(element.dataset.facets), members, parts: [] };
    // A hidden row is one cluster's part of the row above it.
    (element.hidden ? rows.at(-1).parts : rows).push(row);
    Object.assign(element, { hidden: false, tabIndex: -1 });
  }
  return rows;
}

// A root cause is shown if any member passes, even one that the page does not list.
function filteredRoot(row, passes) {
  const count = row.members.filter(passes).length;
  const cell = cellOf(row.element, "Waiting");
  cell.querySelector(".line")?.remove();
  if (count < row.members.length) {
    const textContent = `${count} of them ${count === 1 ? "matches" : "match"}`;
    cell.append(Object.assign(document.createElement("small"), { className: "line", textContent }));
  }
  return count ? row.element : null;
}

// An object in several clusters stays one row, which describes the worst cluster that passes.
function filteredAcrossClusters(row, passes) {
  const matching = row.parts.filter(passes);
  if (matching.length === row.parts.length) return row.element;
  if (!matching.length) return null;
  const element = matching[0].element.cloneNode(true);
  cellOf(element, "Clusters").firstChild.prepend(`${matching.length} of `);
  const tags = cellOf(row.element, "Detail").querySelectorAll(".tag");
  for (const part of matching) cellOf(element, "Detail").append(" ", tags[row.parts.indexOf(part)].cloneNode(true));
  return element;
}

// Returns the element to show for a row, or null if the filters leave it out.
function filtered(row, passes) {
  if (row.members.length) return filteredRoot(row, passes);
  if (row.parts.length) return filteredAcrossClusters(row, passes);
  return passes(row) ? row.element : null;
}

function listing(section) {
  const body = section.querySelector("tbody");
  const more = section.querySelector(".more");
  const headers = [...section.querySelectorAll("th")];
  const sortName = `sort-${section.dataset.name}`;
  const rows = readRows(body);
  const isNumeric = headers.map((_, column) => rows.some((row) => row.element.cells[column].dataset.order));
  let matching = [];

  function showMore(count) {
    for (const element of matching.slice(body.rows.length, body.rows.length + count)) body.append(element);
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
    // A cell with no value comes last, whichever way the column is sorted.
    return some.map((element) => [keyOf(element.cells[column]), element])
      .sort(([a], [b]) => !a - !b || sign * compare(a, b)).map(([, element]) => element);
  }

  more.addEventListener("click", () => {
    const next = matching[body.rows.length];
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
    const found = rows.map((row) => filtered(row, passes)).filter(Boolean);
    matching = sorted(found, choice.get(sortName) ?? "");
    body.replaceChildren();
    showMore(count);
    const lacking = exact.filter((name) => !(name in (rows[0].members[0] ?? rows[0].parts[0] ?? rows[0]).facets));
    section.querySelector(".whole").textContent = lacking.length ? `not filtered by ${lacking.join(", ")}` : "";
    section.querySelector("output").textContent = found.length < rows.length ? `${found.length} of ${rows.length}` : rows.length;
    section.querySelector(".none").hidden = found.length > 0;
  };
}

function drawForm(choice) {
  for (const name of FILTERS) {
    const field = form.elements[name];
    const value = choice.get(name) ?? "";
    // A link may name a value that no row has. The filter must still show that it applies.
    if (field?.options && ![...field.options].some((one) => one.value === value)) field.add(new Option(value, value));
    if (field?.type === "checkbox") field.checked = Boolean(value);
    else if (field && field.value !== value) field.value = value;
  }
  const root = rootLinks.find((link) => rootOf(link) === choice.get("root"));
  const rootName = root?.closest("tr").cells[1].textContent ?? "a root cause that is over";
  const said = (name) => ({ q: `“${choice.get(name)}”`, new: "new", root: `under ${rootName}` })[name] ?? `${name} ${choice.get(name)}`;
  const applied = FILTERS.filter((name) => choice.get(name)).map(said);
  form.querySelector("#applied").textContent = applied.length ? `Tables show only: ${applied.join(" · ")}` : "";
}

// Under a filter, the rows that were asked for come first, and the overviews after them.
function arrange(isFiltered) {
  // Moving a section takes the focus out of it, so nothing is moved without need.
  if (isFiltered === document.documentElement.classList.contains("filtered")) return;
  document.documentElement.classList.toggle("filtered", isFiltered);
  main.append(...usualOrder.filter((one) => isFiltered ? one.matches(".overview") : one !== form));
}

const listings = [...document.querySelectorAll(".listing")].map(listing);

function draw(count = PAGE_ROWS) {
  drawForm(chosen());
  arrange(FILTERS.some((name) => chosen().get(name)));
  for (const drawListing of listings) drawListing(chosen(), count);
}

const noFilters = () => Object.fromEntries(FILTERS.map((name) => [name, ""]));

function showMembers(link) {
  // The other filters are cleared, so that all the members that the link counts are shown.
  choose({ ...noFilters(), root: rootOf(link) });
  form.scrollIntoView();
  // If no member is stuck yet, none is listed, and the first such row is the root's own.
  document.querySelector(".listing:has(.whole:empty) tbody tr").focus();
}

function copyCommand(button) {
  document.querySelector(".copy.done")?.classList.remove("done");
  getSelection().selectAllChildren(button.previousSibling);
  // We do not use `navigator.clipboard`, because a page that is served over plain HTTP lacks it.
  button.classList.toggle("done", document.execCommand("copy"));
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
  choose(noFilters());
});
document.addEventListener("click", (event) => {
  const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey;
  if (event.target.matches(".copy")) copyCommand(event.target);
  if (rootLinks.includes(event.target) && !opensElsewhere) {
    event.preventDefault();
    showMembers(event.target);
  }
});
addEventListener("beforeprint", () => draw(Infinity));
for (const event of ["hashchange", "afterprint"]) addEventListener(event, () => draw());
draw();
document.documentElement.classList.remove("loading");
