"""Includes point one way, as docs/architecture.md draws them."""
import re
import unittest

from support.case import ROOT

# What each folder of src/ builds on. It may also include whatever those build on.
BUILDS_ON = {
    "wire": [],
    "base": ["wire"],
    "config": ["base"],
    "ring": ["base"],
    "read": ["ring", "symbols"],
    "model": ["read"],
    "sql": ["model"],
    "export": ["model"],
    "symbols": ["base"],
    "record": ["ring", "config", "symbols"],  # the board's build needs only the first
    "source": ["symbols"],
    "render": ["source"],
    "retrace": ["render"],
    "anr": ["retrace", "read"],
    "mark": ["render", "config"],
    "realtime": ["sql"],
    "analysis": ["realtime", "config", "retrace"],
    "report": ["analysis"],
    "page": ["report", "realtime"],
    "hunt": ["report", "mark"],
    "engine": ["page", "anr", "hunt"],
    "mcp": ["engine"],
    "fleet": ["engine"],
    "cli": ["mcp", "fleet", "export", "record", "symbols"],
}


def allowed(layer):
    return {layer}.union(*map(allowed, BUILDS_ON[layer]))


def wrong_includes(layer, source):
    """Project headers are named from src/, so the first part of the name is the layer."""
    headers = re.findall(r'^\s*#\s*include\s*"(.+?)"', source, re.MULTILINE)
    return [name for name in headers if name.split("/")[0] not in allowed(layer) or ".." in name]


class Layers(unittest.TestCase):
    def test_every_folder_has_a_place(self):
        self.assertEqual({path.name for path in (ROOT / "src").iterdir()}, set(BUILDS_ON))

    def test_no_include_points_against_the_flow(self):
        wrong = [f"{path.relative_to(ROOT)} includes {header}"
                 for layer in BUILDS_ON
                 for path in (ROOT / "src" / layer).rglob("*.*")
                 for header in wrong_includes(layer, path.read_text())]
        self.assertEqual(wrong, [])

    def test_the_engine_leaves_the_process_to_its_front(self):
        owning = re.compile(r"\b(?:_?exit|abort|v?fork|posix_spawnp?|system|popen|sigaction|signal|"
                            r"printf|puts|perror|setlocale|setenv|chdir)\([^)]|\bfork\(|"
                            r"\bstderr\b[,)]")
        found = {str(path.relative_to(ROOT)) for layer in allowed("engine")
                 for path in (ROOT / "src" / layer).rglob("*.c")
                 if owning.search(re.sub(r'/\*.*?\*/|"(?:\\.|[^"\n])*"', " ", path.read_text(),
                                         flags=re.DOTALL))}
        self.assertEqual(found, {"src/read/input_map.c"})  # which a front must ask for

    def test_the_check_sees_a_wrong_include(self):
        source = '#include "base/vec.h"\n#include "sql/sql.h"\n#include "read/../cli/cli.h"\n'
        self.assertEqual(wrong_includes("model", source), ["sql/sql.h", "read/../cli/cli.h"])
