"""Has the Makefile build the package's native parts. BUILD, CC and CFLAGS work as they do there."""
import os
import subprocess
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

BUILD = os.environ.get("BUILD", "build")


class BuildWithMake(build_ext):  # type: ignore[misc]
    def build_extension(self, extension: Extension) -> None:
        subprocess.run(["make", "-s", f"-j{len(os.sched_getaffinity(0))}", "python-native",
                        f"PYTHON_INCLUDE={sysconfig.get_path('include')}"], check=True)
        module = Path(self.get_ext_fullpath(extension.name))
        module.parent.mkdir(parents=True, exist_ok=True)
        self.copy_file(f"{BUILD}/pic/_engine.abi3.so", str(module))
        self.copy_file(f"{BUILD}/pic/lagmap", str(module.with_name("lagmap")))

    def copy_extensions_to_source(self) -> None:
        super().copy_extensions_to_source()
        self.copy_file(f"{BUILD}/pic/lagmap", "python/lagmap/lagmap")


setup(version=Path("src/base/version.h").read_text().split('"')[1],
      ext_modules=[Extension("lagmap._engine", [], py_limited_api=True)],
      cmdclass={"build_ext": BuildWithMake},
      options={"build": {"build_base": f"{BUILD}/setuptools", "force": True}})
