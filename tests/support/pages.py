"""Reads a page that is open in the browser."""


def column(page, name):
    return page.locator(f'tr:visible td[data-column="{name}"] > .text').all_inner_texts()


def row(page, name, title=None):
    table = page.locator(f'[data-name="{title}"]') if title else page
    return table.locator("tr", has=page.locator('[data-column="Object"] > .text', has_text=name))


def titles(page):
    """The names of the tables that have rows to show, from the top."""
    tables = page.locator(".listing:has(tbody tr)")
    return tables.evaluate_all("all => all.map(one => one.dataset.name)")


def overflowing(page):
    """How many parts of the page are wider than their room."""
    too_wide = "all => all.filter(one => one.scrollWidth > one.clientWidth).length"
    return page.locator("html, .card").evaluate_all(too_wide)
