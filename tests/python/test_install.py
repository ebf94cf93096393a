"""An install from a git URL works once its source is gone. The other tests run from a wheel."""
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from unittest import mock

import lagmap

from support.case import ROOT, Case

VERSION = (ROOT / "src/base/version.h").read_text().split('"')[1]
SCRIPT = """
import lagmap, importlib.metadata
print(lagmap.__file__, lagmap.__version__, importlib.metadata.version("lagmap"))
print(lagmap.why("trace")["answers"][0]["causes"][0]["thread"])
"""


class Install(Case):
    def test_the_wheel_is_installed_with_its_types(self):
        package = Path(lagmap.__file__).parent
        self.assertEqual(package.parent.name, "site-packages")
        self.assertLessEqual({"py.typed", "_engine.pyi", "_engine.abi3.so", "lagmap"},
                             set(os.listdir(package)))

    def test_a_git_url_that_holds_only_the_source_distribution(self):
        """So it also shows that MANIFEST.in leaves out nothing that the build needs."""
        subprocess.run([sys.executable, "-c", "import sys; from setuptools import build_meta; "
                        "build_meta.build_sdist(sys.argv[1])", self.folder],
                       cwd=ROOT, check=True, capture_output=True)
        with tarfile.open(self.folder / f"lagmap-{VERSION}.tar.gz") as tarball:
            tarball.extractall(self.folder)
        source = self.folder / f"lagmap-{VERSION}"
        for words in ["init"], ["add", "."], ["commit", "-m", "All"]:
            self.run_tool("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test",
                          *words)
        with mock.patch.dict(os.environ, BUILD="build"):
            self.run_tool(sys.executable, "-m", "pip", "install", "--no-index", "--no-cache-dir",
                          "--no-build-isolation", "--target", "site", f"git+{source.as_uri()}")
        shutil.rmtree(source)
        shutil.copy(ROOT / "examples/gallery.trace.gz", self.folder / "trace")
        done = self.run_tool("env", "PYTHONPATH=site", sys.executable, "-c", SCRIPT)
        self.assertEqual(done.stdout.split(), [str(self.folder / "site/lagmap/__init__.py"),
                                               VERSION, VERSION, "backup"])
        self.assertIn("backup", self.run_tool("site/lagmap/lagmap", "why", "trace").stdout)
