"""Markdown as its reader sees it."""

from html.parser import HTMLParser

from markdown_it import MarkdownIt


class Page(HTMLParser):
    """What a reader sees: the tags, and the text inside and outside code."""

    def __init__(self, comment):
        super().__init__()
        self.open, self.tags, self.prose, self.code = [], [], "", ""
        self.feed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(comment))
        assert not self.open

    def handle_starttag(self, tag, attributes):
        self.open.append(tag)
        self.tags.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, text):
        if "code" in self.open:
            self.code += text + "\n"
        else:
            self.prose += text
