"""With the C library installed where pkg-config finds it: python setup.py build_ext --inplace"""

import shlex
import subprocess

from Cython.Build import cythonize
from setuptools import Extension, setup


def pkg_config(option: str) -> list[str]:
    return shlex.split(subprocess.check_output(["pkg-config", option, "facekit"], text=True))


finder = Extension(
    "finder",
    ["finder.pyx"],
    extra_compile_args=pkg_config("--cflags"),
    extra_link_args=pkg_config("--libs"),
)
setup(ext_modules=cythonize(finder, include_path=pkg_config("--variable=includedir")))
