"""The README and the manual are whole: CI runs the set-up, and links lead somewhere."""
import re

from support.case import ROOT, Case

README = (ROOT / "README.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", README, re.MULTILINE | re.DOTALL)


class Readme(Case):
    def test_ci_runs_the_two_commands(self):
        ci = (ROOT / ".ci/run").read_text()
        self.assertEqual(len(blocks("sh")), 2)
        for command in blocks("sh"):
            self.assertIn(command.strip(), ci)

    def test_every_page_is_listed(self):
        for page in ROOT.glob("docs/*.md"):
            self.assertIn(f"](docs/{page.name}) |", README)

    def test_links_lead_to_files(self):
        broken = [(page.name, target)
                  for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
                  for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text())
                  if not (page.parent / target).exists()]
        self.assertEqual(broken, [])
