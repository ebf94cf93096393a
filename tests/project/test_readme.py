"""The README and the manual stay true: commands print what is shown, and links lead somewhere."""
import re
import shlex

from support.case import ROOT, Case

README = (ROOT / "README.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", README, re.MULTILINE | re.DOTALL)


def pattern_of(shown):
    """A line of three dots stands for any number of lines."""
    return r"(?:.*\n)*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n", shown)))


class Readme(Case):
    def test_each_command_prints_what_is_shown(self):
        (self.folder / "examples").symlink_to(ROOT / "examples")
        examples = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks("console")),
                              re.MULTILINE)
        self.assertGreater(len(examples), 1)
        for command, shown in examples:
            program, *words = shlex.split(command)
            self.assertEqual(program, "build/lagmap")
            printed = self.lagmap(*words).stdout
            if not re.fullmatch(pattern_of(shown), printed):
                self.assertEqual(shown, printed, command)

    def test_ci_runs_the_two_commands(self):
        ci = (ROOT / ".ci/run").read_text()
        self.assertEqual(len(blocks("sh")), 2)
        for command in blocks("sh"):
            self.assertIn(command.strip(), ci)

    def test_every_page_is_listed(self):
        for page in (ROOT / "docs").iterdir():
            self.assertIn(f"](docs/{page.name}) |", README)

    def test_links_lead_to_files(self):
        broken = [(page.name, target)
                  for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
                  for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text())
                  if not (page.parent / target).exists()]
        self.assertEqual(broken, [])
