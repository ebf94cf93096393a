"""Programs built with -finstrument-functions, and their traces."""
from support.case import BUILD, ROOT, require
from support.sdk import SdkCase

SLICES = "SELECT name, depth FROM slice ORDER BY ts, depth"
PLACES = ("SELECT DISTINCT name, extract_arg(arg_set_id, 'source.file_name') AS file, "
          "extract_arg(arg_set_id, 'source.line_number') AS line FROM slice ORDER BY name")


def libraries(folder=BUILD, static=False):
    if static:
        return [folder / "liblagmap-functions.a", folder / "liblagmap.a", "-pthread"]
    return [f"-L{folder}", f"-Wl,-rpath,{folder}", "-llagmap-functions", "-llagmap"]


class Instrumented(SdkCase):
    def build(self, source, *flags, compiler="cc", output="app", link=None):
        require(compiler)
        (self.folder / output).parent.mkdir(parents=True, exist_ok=True)
        self.execute(compiler, "-finstrument-functions", "-D_GNU_SOURCE", f"-I{ROOT}/include",
                     "-Wl,--build-id", source, *flags, "-o", output,
                     *(libraries() if link is None else link))

    def record(self, *words, output="raw.pftrace", **env):
        (self.folder / output).unlink(missing_ok=True)
        return self.execute(*(words or ["./app"]), complains=True, LAGMAP_OUTPUT=output, **env)

    def symbolize(self, *flags, trace="raw.pftrace", output="named.pftrace", warning=None):
        told = self.lagmap("symbolize", trace, "-o", output, *flags).stderr
        if warning:
            self.assertRegex(told, "warning: " + warning)
        else:
            self.assertNotIn("warning", told)
        return self.folder / output
