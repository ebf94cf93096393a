"""make install, and the man page and completion that it installs."""
import os
import re
import shutil

from support.case import BUILD, ROOT, Case, require
from support.surface import commands, flags


class Install(Case):
    def setUp(self):
        super().setUp()
        self.stage = self.folder / "staging area"
        self.prefix = self.stage / "opt/lagmap"
        self.make("install")

    def make(self, target):
        self.run_tool("make", "-C", ROOT, target, f"BUILD={BUILD}", f"DESTDIR={self.stage}",
                      "PREFIX=/opt/lagmap")

    def complete(self, *words):
        script = ('source "$0"; COMP_WORDS=(lagmap "$@"); COMP_CWORD=$#; _lagmap; '
                  'echo "${COMPREPLY[@]}"')
        path = self.prefix / "share/bash-completion/completions/lagmap"
        return set(self.run_tool("bash", "-c", script, path, *words).stdout.split())

    def test_the_program_works_away_from_the_checkout(self):
        program = self.prefix / "bin/lagmap"
        shutil.copy(ROOT / "examples/gallery.trace.gz", self.folder / "trace")
        self.assertIn("sort", self.run_tool(program, "analyze", "trace").stdout)
        sql = "INCLUDE PERFETTO MODULE slices.with_context; SELECT thread_name FROM thread_slice"
        self.assertIn("decoder", self.run_tool(program, "query", "trace", sql).stdout)
        self.assertIn("analyze", self.run_tool(program, "guide").stdout)
        shell = self.run_tool(f"{program}-trace-processor", "-Q", "SELECT 1 AS n", "trace")
        self.assertEqual(shell.stdout, '"n"\n1\n')

    def test_schemas_and_manual_come_along(self):
        for source, installed in (("schema", "share/lagmap/schema"),
                                  ("docs", "share/doc/lagmap/docs")):
            self.assertEqual(sorted(os.listdir(self.prefix / installed)),
                             sorted(os.listdir(ROOT / source)))

    def test_uninstall_leaves_no_file(self):
        self.make("uninstall")
        self.assertEqual([path for path in self.stage.rglob("*") if not path.is_dir()], [])

    def test_the_man_page_is_clean_and_has_every_flag(self):
        page = self.run_tool("groff", "-man", "-ww", "-Tascii", "-P-cbou",
                             self.prefix / "share/man/man1/lagmap.1")
        self.assertEqual(page.stderr, "")
        self.assertNotRegex(page.stdout, "@[A-Z_]+@")
        _, *pieces = re.split(r"^   lagmap (\w+) ", page.stdout, flags=re.MULTILINE)
        sections = dict(zip(pieces[::2], pieces[1::2]))
        self.assertEqual(list(sections), commands())
        for command, text in sections.items():
            for flag in flags(command):
                self.assertRegex(text, rf"(?m)^       (-\w, )?{flag}\b")

    def test_bash_completion(self):
        self.assertEqual(self.complete(""), {*commands(), "--help", "--version"})
        self.assertEqual(self.complete("help", "ana"), {"analyze"})
        for command in commands():
            self.assertEqual(self.complete(command, "--"),
                             {flag for flag in flags(command) if flag.startswith("--")})
        self.assertEqual(self.complete("query", "--format", ""),
                         {"table", "csv", "json", "perfetto"})
        self.assertEqual(self.complete("query", "--format", "=", "c"), {"csv"})
        self.assertEqual(self.complete("query", "tra"), set(), "file names are left to bash")

    def test_zsh_completion(self):
        """Typed into a real shell, where lagmap only notes its words."""
        require("zsh")
        self.write(".zshrc", f"""fpath=('{self.prefix}/share/zsh/site-functions' $fpath)
                                 autoload -U compinit; compinit -u -D
                                 lagmap() {{ print -r -- $* >>completed }}
                                 zle-line-init() {{ print ready }}; zle -N zle-line-init""")
        self.write("trace.pftrace", "")
        typed = ["ana\t", "query --form\tc\t", "analyze tra\t", "help conv\t",
                 *(f"{command} --hel\t" for command in commands())]
        script = """zmodload zsh/zpty; zpty shell env ZDOTDIR=. TERM=xterm zsh -d -i
                    zpty -r shell seen '*ready*'
                    for line; zpty -w shell "lagmap $line" && zpty -r shell seen '*ready*'"""
        self.run_tool("timeout", "100", "zsh", "-fc", script, "zsh", *typed)
        self.assertEqual((self.folder / "completed").read_text().splitlines(),
                         ["analyze", "query --format=csv", "analyze trace.pftrace", "help convert",
                          *(f"{command} --help" for command in commands())])
