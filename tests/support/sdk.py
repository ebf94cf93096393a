"""A test case that builds and runs programs which use liblagmap."""
import os
import subprocess

from support.case import BUILD, ROOT, SANITIZERS, Case

DROPPED = "traced_buf_trace_writer_packet_loss"
STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Wpedantic", "-Werror"]


class SdkCase(Case):
    def execute(self, *command, status=0, complains=False, **env):
        """Runs a command in the folder. Keywords in capitals are variables of its environment."""
        done = subprocess.run(list(map(str, command)), cwd=self.folder, capture_output=True,
                              text=True, timeout=300,
                              env=os.environ | SANITIZERS | {"MAKEFLAGS": ""} | env)
        self.assertEqual((done.returncode, "" if complains else done.stderr), (status, ""),
                         done.stderr)
        return done

    def play(self, program, *words, variant="checked", **keywords):
        """Runs a scene of one of the programs in tests/sdk."""
        # ThreadSanitizer cannot lay out its memory among widely randomised addresses.
        launcher = ["setarch", "-R"] if variant == "tsan" else []
        return self.execute(*launcher, BUILD / variant / "with-sdk/tests/sdk" / program, *words,
                            **keywords)

    def compile(self, name, source, *flags, compiler="gcc", output="app"):
        self.execute(compiler, *STRICT, f"-I{ROOT}/include", self.write(name, source), "-o", output,
                     *flags)
        return self.folder / output

    def query(self, name, sql):
        return self.rows(self.folder / name, sql)

    def names(self, name):
        return [row for row, in self.query(name, "SELECT name FROM slice ORDER BY ts, depth")]

    def faults(self, name):
        """Losses and errors, by the name of the stat."""
        return dict(self.query(name, "SELECT name, sum(value) FROM stats "
                                     "WHERE severity != 'info' AND value GROUP BY name"))
