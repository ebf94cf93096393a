"""Programs built with -finstrument-functions, and their traces."""
import os
import subprocess

from support.case import BUILD, ROOT, Case, require

SLICES = "SELECT name, depth FROM slice ORDER BY ts, depth"
PLACES = ("SELECT DISTINCT name, extract_arg(arg_set_id, 'source.file_name') AS file, "
          "extract_arg(arg_set_id, 'source.line_number') AS line FROM slice ORDER BY name")


def libraries(folder=BUILD, static=False):
    if static:
        return [folder / "liblagmap-functions.a", folder / "liblagmap.a", "-pthread"]
    return [f"-L{folder}", f"-Wl,-rpath,{folder}", "-llagmap-functions", "-llagmap"]


class Instrumented(Case):
    def command(self, *words, env=None):
        require(words[0] if "/" not in str(words[0]) else self.folder / words[0])
        done = subprocess.run(list(map(str, words)), cwd=self.folder, capture_output=True,
                              text=True, env=os.environ | (env or {}), timeout=120)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def build(self, source, *flags, compiler="cc", output="app", link=None):
        (self.folder / output).parent.mkdir(parents=True, exist_ok=True)
        self.command(compiler, "-finstrument-functions", "-D_GNU_SOURCE", f"-I{ROOT}/include",
                     "-Wl,--build-id", source, *flags, "-o", output,
                     *(libraries() if link is None else link))

    def record(self, *words, output="raw.pftrace", **env):
        (self.folder / output).unlink(missing_ok=True)
        return self.command(*(words or ["./app"]), env={"LAGMAP_OUTPUT": output} | env)

    def symbolize(self, *flags, trace="raw.pftrace", output="named.pftrace", warning=None):
        told = self.lagmap("symbolize", trace, "-o", output, *flags).stderr
        if warning:
            self.assertRegex(told, "warning: " + warning)
        else:
            self.assertNotIn("warning", told)
        return self.folder / output
