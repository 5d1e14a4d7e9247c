"""Reads the three report files with Python's own parsers."""
import json
import xml.etree.ElementTree as ElementTree
from html.parser import HTMLParser

from command import CommandTest

ALL_REPORTS = ("--junit", "r.xml", "--sarif", "r.sarif", "--html", "r.html")


class Page(HTMLParser):
    """Builds a tree, and insists that every element is closed in its turn."""

    def __init__(self):
        super().__init__()
        self.builder = ElementTree.TreeBuilder()
        self.open = []

    def handle_starttag(self, tag, attrs):
        self.builder.start(tag, dict(attrs))
        self.open.append(tag)
        if tag == "meta":
            self.handle_endtag(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag, tag
        self.builder.end(tag)

    def handle_data(self, data):
        if self.open:
            self.builder.data(data)


def text_of(element):
    return "".join(element.itertext())


class ReportTest(CommandTest):
    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def junit(self):
        return ElementTree.parse(self.folder / "r.xml").getroot()

    def sarif(self):
        """The one run in the log."""
        log = json.loads(self.read("r.sarif"))
        self.assertEqual(log["version"], "2.1.0")
        (run,) = log["runs"]
        return run

    def html(self):
        page = Page()
        page.feed(self.read("r.html"))
        self.assertEqual(page.open, [])
        return page.builder.close()
