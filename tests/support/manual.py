"""Reads the fenced samples of README.md and docs/."""
import re
from collections import namedtuple
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["README.md", "CHANGELOG.md", "examples/README.md",
         *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/**/*.md"))]
TUTORIAL = "docs/tutorial.md"  # its commands depend on each other, so it has a test of its own
FENCE = re.compile(r"(?ms)^```(\w*)\n(.*?)^```$")

# A sample is a whole file if its first line is a comment that holds only the file's name.
FILE_NAME = re.compile(r"(?:/\*|;|#) ([\w./-]+\.\w+)(?: \*/)?\n")

Sample = namedtuple("Sample", "page line language text name")


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def samples(*pages, language=".*"):
    for page in pages or [page for page in PAGES if page != TUTORIAL]:
        text = text_of(page)
        for fence in FENCE.finditer(text):
            name = FILE_NAME.match(fence[2])
            if re.fullmatch(language, fence[1]):
                yield Sample(page, text.count("\n", 0, fence.start(2)) + 1, fence[1], fence[2],
                             name and name[1])


def sample(page, words):
    """The text of the page's one sample that holds these words."""
    (text,) = [each.text for each in samples(page) if words in each.text]
    return text


def named_files(*pages):
    return {each.name: each.text for each in samples(*pages) if each.name}


def mended_ring():
    """The driver of docs/testing.md, without its leak."""
    return named_files("docs/testing.md")["ring.c"].replace(
        "return *Shadow ?", "if (!*Shadow) ExFreePool(*Slots);\nreturn *Shadow ?")
