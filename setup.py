import runpy
import shutil
import sys
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

# A compiler's error would not say why.
if sys.platform == "win32":
    sys.exit(runpy.run_path("pycodec/support/version.py")["PLATFORMS"])


class BuildWithSources(build_py):
    """Puts what `pycodec sdk` writes inside the package."""

    def run(self):
        super().run()
        sources = Path(self.build_lib, "pycodec/sources")
        shutil.rmtree(sources, ignore_errors=True)
        for folder in ("csrc/core", "csrc/arm", "csrc/include", "csrc/sdk"):
            shutil.copytree(folder, sources / folder)
        shutil.copy("LICENSE", sources)


setup(
    cffi_modules=["csrc/binding.py:builder"],
    cmdclass={"build_py": BuildWithSources},
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
