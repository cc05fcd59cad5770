"""Lets MkDocs show the pages that lie in the repository's top folder, such as the changelog."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parent.parent
# The site has docs/index.md in place of the README.
TOP_PAGES = [page for page in ROOT.glob("*.md") if page.name != "README.md"]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for page in TOP_PAGES:
        text = page.read_text(encoding="utf-8").replace("](docs/", "](")
        files.append(File.generated(config, page.name, content=text))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    for page in TOP_PAGES:
        markdown = markdown.replace(f"](../{page.name}", f"]({page.name}")
    return markdown
