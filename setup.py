from importlib.resources import files

from setuptools import setup

setup(
    cmake_source_dir=".",
    cmake_args=[
        "-DFACEKIT_PYTHON=ON",
        f"-DNLOHMANN_JSON_INCLUDE_DIR={files('nlohmann_json') / 'include'}",
    ],
)
