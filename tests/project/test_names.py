"""A name in a backtrace, a profile or a debugger means one thing in src/."""
import collections
import re
import unittest

from support.case import ROOT


def shared(names_and_places):
    places = collections.defaultdict(list)
    for name, place in names_and_places:
        places[name].append(str(place.relative_to(ROOT)))
    return {name: sorted(where) for name, where in places.items() if len(where) > 1}


def tags(source):
    """Macros that define one call it `tag`."""
    found = re.findall(r"\b(?:struct|union|enum) (\w+) \{|^LM_ROWS\((\w+)", source, re.MULTILINE)
    return [plain or rows for plain, rows in found if plain != "tag"]


class Names(unittest.TestCase):
    def test_each_c_file_has_a_name_of_its_own(self):
        self.assertEqual(shared((path.name, path) for path in (ROOT / "src").rglob("*.c")), {})

    def test_each_tag_is_defined_once(self):
        self.assertEqual(shared((tag, path) for path in (ROOT / "src").rglob("*.[ch]")
                                for tag in tags(path.read_text())), {})

    def test_the_check_sees_a_second_definition(self):
        sources = {"a.c": "struct row {\n\tint a;\n};", "b.h": "enum row { A };\nstruct row *p;"}
        found = shared((tag, ROOT / name) for name in sources for tag in tags(sources[name]))
        self.assertEqual(found, {"row": ["a.c", "b.h"]})
