"""The Debian package, the tarball and a clone each give a lagmap that works on its own."""
import os
import shutil
import unittest

from support.case import BUILD, ROOT, Case, require

VERSION = (ROOT / "src/base/version.h").read_text().split('"')[1]
rebuilds = unittest.skipUnless(os.environ.get("REBUILD"), "slow; see `make test-packages`")


class Packages(Case):
    def check_installation(self, prefix):
        program = prefix / "bin/lagmap"
        shutil.copy(ROOT / "examples/gallery.trace.gz", self.folder / "trace")
        self.assertEqual(self.run_tool(program, "--version").stdout, f"lagmap {VERSION}\n")
        self.assertEqual(os.readlink(f"{program}-trace-processor"), "lagmap")
        self.assertIn("sort_by_date", self.run_tool(program, "analyze", "trace", "--html").stdout)
        self.assertIn("<canvas", (self.folder / ".lagmap/out/report.html").read_text())

    def check_source(self, source):
        """The source is gone by the time that the installed program runs."""
        prefix = self.folder / "prefix"
        self.run_tool("make", "-C", source, f"-j{len(os.sched_getaffinity(0))}", "install",
                      "BUILD=build", "CFLAGS=-O0", f"PREFIX={prefix}")
        shutil.rmtree(source)
        self.check_installation(prefix)

    def test_the_debian_package(self):
        require("dpkg-deb", "dpkg-shlibdeps")
        self.run_tool("make", "-C", ROOT, "deb", f"BUILD={BUILD}")
        package, = BUILD.glob(f"lagmap_{VERSION}_*.deb")
        self.assertRegex(self.run_tool("dpkg-deb", "-f", package, "Depends").stdout,
                         r"libsqlite3-0 \(")
        self.run_tool("dpkg-deb", "-x", package, "root")
        usr = self.folder / "root/usr"
        self.check_installation(usr)
        for pattern in ("lib/*/pkgconfig/lagmap.pc", "lib/*/liblagmap.so.0", "include/lagmap/*.h",
                        "share/man/man1/lagmap.1.gz", "share/zsh/vendor-completions/_lagmap"):
            self.assertTrue(list(usr.glob(pattern)), pattern)

    @rebuilds
    def test_the_tarball(self):
        self.run_tool("make", "-C", ROOT, "dist", f"BUILD={BUILD}")
        self.run_tool("tar", "-xf", BUILD / f"lagmap-{VERSION}.tar.gz")
        self.check_source(self.folder / f"lagmap-{VERSION}")

    @rebuilds
    def test_a_clone(self):
        self.run_tool("git", "clone", ROOT.as_uri(), "clone")
        self.check_source(self.folder / "clone")
