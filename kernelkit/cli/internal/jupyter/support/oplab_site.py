"""Writes pages of a static site. Arguments: Jupyter's settings, and the folder. The pages come as JSON on stdin."""

import json
import posixpath
import re
import sys
from pathlib import Path
from typing import TypedDict
from urllib.parse import quote, unquote, urlsplit

import nbformat
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter
from nbformat import NotebookNode
from traitlets.config import Config


class Page(TypedDict):
    source: str  # the notebook or Markdown file, or "" for an index of the notebooks named
    name: str  # its path in oplab's repository, or the one that it would have there
    page: str  # its path in the site


def read(page: Page) -> NotebookNode:
    if page["source"].endswith(".md") or not page["source"]:
        text = Path(page["source"]).read_text(encoding="utf-8") if page["source"] else "# Notebooks"
        return nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(text)])
    notebook = nbformat.read(page["source"], as_version=4)
    language = notebook.metadata.get("language_info", {})
    if not language.get("pygments_lexer"):  # An empty one would colour Go as Python.
        language.pop("pygments_lexer", None)
    return notebook


def title(page: Page, notebook: NotebookNode) -> str:
    text = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    heading = re.search(r"^# +(.+)", text, re.MULTILINE)
    return heading[1].strip() if heading else Path(page["name"]).stem


def address(page: Page, target: Page) -> str:
    return quote(posixpath.relpath(target["page"], posixpath.dirname(page["page"]) or "."))


def find(page: Page, path: str, pages: list[Page]) -> Page | None:
    """Returns the page that a link means: by the files on disk, else as in oplab's repository."""
    file = (Path(page["source"]).parent / path).resolve()
    name = re.sub(r"^(\.\./)+", "", posixpath.normpath(posixpath.join(posixpath.dirname(page["name"]), path)))
    on_disk = [other for other in pages if other["source"] and Path(other["source"]).resolve() == file]
    return next(iter(on_disk + [other for other in pages if other["name"] == name]), None)


def mend_links(soup: BeautifulSoup, page: Page, pages: list[Page]) -> None:
    for anchor in soup.select("a.anchor-link"):
        anchor.decompose()
    for heading in soup.select("main :is(h1, h2, h3, h4, h5, h6)"):  # Links name headings as GitHub does.
        slug = re.sub(r"[^\w\- ]", "", heading.get_text().strip().lower()).replace(" ", "-")
        heading.insert(0, soup.new_tag("span", id=slug))
    for link in soup.select("main a[href]"):
        url = urlsplit(str(link["href"]))
        if url.scheme or url.netloc or not url.path:
            continue
        if target := find(page, unquote(url.path), pages):
            link["href"] = address(page, target) + (f"#{url.fragment}" if url.fragment else "")
        else:  # Source code, or a notebook that was left out.
            link.unwrap()


def add_list(soup: BeautifulSoup, heading: str, links: list[tuple[str, str]]) -> None:
    body = soup.select(".jp-RenderedMarkdown")[-1]
    if heading:
        body.append(soup.new_tag("h2", string=heading))
    items = soup.new_tag("ul")
    body.append(items)
    for text, href in links:
        item = soup.new_tag("li")
        item.append(soup.new_tag("a", href=href, string=text))
        items.append(item)


def main(settings: str, folder: str) -> None:
    pages: list[Page] = json.load(sys.stdin)
    exporter = HTMLExporter(config=Config(json.loads(settings)))
    notebooks, titles = {}, {}
    for page in pages:
        try:
            notebooks[page["page"]] = read(page)
        except (ValueError, AttributeError, nbformat.ValidationError) as error:
            sys.exit(f"{page['source']} cannot be read: {error}")
        titles[page["page"]] = title(page, notebooks[page["page"]])

    def links(index: Page, prefix: str) -> list[tuple[str, str]]:
        listed = [page for page in pages if page["name"].startswith(prefix) and page is not index]
        return [(titles[page["page"]], address(index, page)) for page in listed]

    for number, page in enumerate(pages, 1):
        print(f"{page['page']}: page {number} of {len(pages)}", file=sys.stderr)
        resources = {
            "metadata": {"name": titles[page["page"]], "path": str(Path(page["source"]).parent)},
            "site_root": "../" * page["page"].count("/") or "./",
            "prose": not page["source"].endswith(".ipynb"),
        }
        soup = BeautifulSoup(exporter.from_notebook_node(notebooks[page["page"]], resources)[0], "html.parser")
        mend_links(soup, page, pages)
        if page["page"] == "index.html":
            if not page["source"]:
                add_list(soup, "", links(page, "notebooks/"))
            add_list(soup, "Documentation", links(page, "docs/"))
        file = Path(folder, page["page"])
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(str(soup), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
