"""A test case that writes small checkouts."""
import json
from textwrap import dedent

from support.findings import ReportCase


def line_of(source, text):
    """The number of the one line that holds the text."""
    (number,) = [i for i, line in enumerate(source.splitlines(), 1) if text in line]
    return number


def source(text):
    return dedent(text).lstrip("\n")


def contention(owner, blocked):
    at = f" at void {owner}" if owner else ""
    return f"monitor contention with owner main (1204){at} waiters=0 blocking from int {blocked}"


class CheckoutCase(ReportCase):
    def write_all(self, files):
        for name, content in files.items():
            self.write(name, content)

    def json(self, *words):
        return json.loads(self.lagmap(*words, "--json").stdout)

    def contents(self):
        return {str(path.relative_to(self.folder)): path.read_bytes()
                for path in self.folder.rglob("*")
                if path.is_file() and ".lagmap" not in path.parts}
