"""The manual's commands print what it shows. A page's console blocks run in one folder."""
import os
import re
import subprocess

from support.case import BUILD, ROOT, Case, require

PAGES = (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
STATUS = "echo $?"  # follows a command that fails without an error
OPTIONAL_PROGRAMS = {"java", "javac", "c++", "g++", "cmake"}


def examples(page):
    """A command goes on over lines that end in a backslash or inside quotes."""
    blocks = re.findall(r"(?ms)^```console\n(.*?)^```", page.read_text())
    command = r"""(?:[^\n\\'"]|\\[\s\S]|'[^']*'|"[^"]*")*"""
    return re.findall(rf"(?m)^\$ ({command})\n((?:(?!\$ ).*\n)*)", "".join(blocks))


def pattern_of(shown):
    """A line of three dots stands for any number of lines, and " ..." for any part of one."""
    parts = re.split(r"(?m)^\.\.\.\n", shown)
    return r"(?:.*\n)*".join(" .*".join(map(re.escape, part.split(" ..."))) for part in parts)


class Manual(Case):
    def check(self, page):
        folder = self.folder / page.stem
        folder.mkdir()
        for name, target in (("build", BUILD), ("include", ROOT / "include")):
            (folder / name).symlink_to(target)
        subprocess.run(["cp", "-r", ROOT / "examples", folder], check=True)
        env = os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"}
        listed = examples(page)
        for (command, shown), after in zip(listed, [*listed[1:], ("", "")]):
            if command == STATUS:
                continue
            self.assertNotEqual(shown, "...\n", f"{command}: shows nothing to check")
            require(*OPTIONAL_PROGRAMS.intersection(command.split()))
            done = subprocess.run(["bash", "-c", command], cwd=folder, env=env, text=True,
                                  stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
            if after[0] == STATUS:
                self.assertEqual(done.returncode, int(after[1]), f"{command}\n{done.stderr}")
            else:
                shows_error = bool(re.search(r"(?m)^(lagmap: )?error", shown))
                self.assertEqual(done.returncode != 0, shows_error, f"{command}\n{done.stderr}")
            # Notes on standard error may be left out.
            candidates = (done.stdout, done.stderr + done.stdout, done.stdout + done.stderr)
            printed = [text.replace(str(folder) + "/", "") for text in candidates]
            if not any(re.fullmatch(pattern_of(shown), text) for text in printed):
                self.assertEqual(shown, printed[1], command)

    def test_each_command_prints_what_is_shown(self):
        self.assertGreater(sum(len(examples(page)) for page in PAGES), 20)
        for page in PAGES:
            with self.subTest(page.name):
                self.check(page)
