// What is filtered and sorted is kept in the URL's fragment, and the page is drawn from that alone.
const FACETS = ["state", "kind", "namespace", "cluster", "new", "root"];
const PAGE_ROWS = 200;
const form = document.querySelector("#filters");
const collator = new Intl.Collator(undefined, { numeric: true });
const chosen = () => new URLSearchParams(location.hash.slice(1));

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
  const rows = [...body.rows].map((element) => ({ element, facets: JSON.parse(element.dataset.facets) }));
  let matching = [];

  // The next step is left out of a search: it is the same in many rows.
  const textOf = (row) => row.text ??= [...row.element.querySelectorAll(".text, .tag, .link")]
    .map((part) => part.textContent).join(" ").toLowerCase();

  function showMore() {
    const count = body.rows.length;
    body.append(...matching.slice(count, count + PAGE_ROWS).map((row) => row.element));
    const left = matching.length - body.rows.length;
    more.hidden = !left;
    more.textContent = `Show ${Math.min(left, PAGE_ROWS)} more of ${left}`;
  }

  function sorted(some, order) {
    const sign = order.startsWith("-") ? -1 : 1;
    const column = headers.findIndex((header) => header.textContent === order.replace(/^-/, ""));
    headers.forEach((header) => header.removeAttribute("aria-sort"));
    if (column < 0) return some;
    headers[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const keyOf = (cell) => cell.dataset.order ? Number(cell.dataset.order) : cell.firstChild?.textContent ?? "";
    const compare = (a, b) => typeof a === "number" ? a - b : collator.compare(a, b);
    return some.map((row) => [keyOf(row.element.children[column]), row])
      .sort(([a], [b]) => sign * compare(a, b)).map(([, row]) => row);
  }

  more.addEventListener("click", showMore);
  for (const header of headers) {
    const name = header.textContent;
    header.firstChild.addEventListener("click", () => choose({ [sortName]: chosen().get(sortName) === name ? `-${name}` : name }));
  }
  return (choice) => {
    const exact = FACETS.map((name) => [name, choice.get(name)]).filter(([, value]) => value);
    const words = (choice.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const passes = (facets) => exact.every(([name, value]) => (facets[name] ?? value) === value);
    const found = rows.filter((row) => row.facets.some(passes) && words.every((word) => textOf(row).includes(word)));
    matching = sorted(found, choice.get(sortName) ?? "");
    body.replaceChildren();
    showMore();
    section.querySelector("output").textContent = found.length < rows.length ? `${found.length} of ${rows.length}` : rows.length;
    section.querySelector(".none").hidden = found.length > 0;
  };
}

function drawForm(choice) {
  const without = [];
  for (const name of ["q", ...FACETS]) {
    const field = form.elements[name];
    const value = choice.get(name) ?? "";
    // A link may name what this page has no row or control for. It must still be seen to apply.
    if (!field) {
      if (value) without.push(name === "root" ? `Waiting on ${value}` : `${name}: ${value}`);
    } else if (field.type === "checkbox") {
      field.checked = Boolean(value);
    } else if (field.value !== value) {
      if (field.options && ![...field.options].some((one) => one.value === value)) field.add(new Option(value, value));
      field.value = value;
    }
  }
  form.querySelector("#applied").textContent = without.join(" · ");
  form.querySelector("[type=reset]").hidden = !["q", ...FACETS].some((name) => choice.get(name));
}

const listings = [...document.querySelectorAll(".listing")].map(listing);

function draw() {
  const choice = chosen();
  drawForm(choice);
  for (const drawListing of listings) drawListing(choice);
}

if (form) {
  form.hidden = false;
  form.addEventListener("input", ({ target }) => {
    const value = target.type === "checkbox" && !target.checked ? "" : target.value;
    // Typing makes one step of history, not one for each letter.
    choose({ [target.name]: value }, { replace: target.name === "q" && chosen().has("q") });
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", (event) => {
    event.preventDefault();
    choose(Object.fromEntries(["q", ...FACETS].map((name) => [name, ""])));
  });
  for (const link of document.querySelectorAll("a.waiting")) {
    link.addEventListener("click", () => setTimeout(() => form.scrollIntoView()));
  }
  addEventListener("hashchange", draw);
  draw();
}
document.documentElement.className = "";
