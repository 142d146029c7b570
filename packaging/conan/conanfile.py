"""The Conan 2 recipe for this checkout: conan create packaging/conan"""

import re
from pathlib import Path
from typing import Any

from conan import ConanFile
from conan.tools.build import check_min_cppstd
from conan.tools.cmake import CMake, cmake_layout
from conan.tools.files import copy


class Jagged(ConanFile):  # type: ignore[misc]
    name = "jagged"
    description = "Index math for variable-length sequences"
    license = "MIT"
    package_type = "header-library"
    settings: Any = "os", "arch", "compiler", "build_type"  # Conan replaces it with an object
    generators = "CMakeToolchain"
    implements = ("auto_header_only",)
    no_copy_source = True

    def set_version(self) -> None:
        config = Path(self.recipe_folder, "../../include/jagged/core/config.hpp").read_text(encoding="utf-8")
        self.version = ".".join(re.findall(r"#define JAGGED_VERSION_\w+ (\d+)", config))

    def export_sources(self) -> None:
        checkout = Path(self.recipe_folder).parents[1]
        copy(self, "*", checkout / "include", Path(self.export_sources_folder, "include"))
        for name in ("CMakeLists.txt", "LICENSE"):
            copy(self, name, checkout, self.export_sources_folder)

    def layout(self) -> None:
        cmake_layout(self)

    def validate(self) -> None:
        if self.settings.get_safe("compiler.cppstd"):
            check_min_cppstd(self, 17)

    def build(self) -> None:
        CMake(self).configure()

    def package(self) -> None:
        CMake(self).install()
        copy(self, "LICENSE", self.source_folder, Path(self.package_folder, "licenses"))

    def package_info(self) -> None:
        self.cpp_info.bindirs = []
        self.cpp_info.libdirs = []
        # Users get our own CMake package: one that Conan wrote could not build jagged::compiled with their flags.
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.builddirs = ["share/cmake/jagged"]
        if self.settings.os in ("Linux", "FreeBSD"):
            self.cpp_info.system_libs = ["pthread"]
