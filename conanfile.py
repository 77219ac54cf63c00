"""Quire's Conan 2 recipe. The core needs nothing else, and each option adds a module with its dependencies."""

from __future__ import annotations

import os
import re

from conan import ConanFile
from conan.errors import ConanInvalidConfiguration
from conan.tools.build import check_min_cppstd
from conan.tools.cmake import CMake, CMakeDeps, CMakeToolchain, cmake_layout
from conan.tools.files import load, rmdir

# For each module: those of Quire's that it uses, and the packages that it needs.
MODULES: dict[str, tuple[list[str], list[str]]] = {
    "scene": ([], ["glm/[>=0.9.9 <2]"]),
    "codec": ([], ["xxhash/[~0.8]"]),
    "save": (["codec"], ["xxhash/[~0.8]", "nlohmann_json/[^3.11]", "zstd/[^1.5]"]),
    "net": (["codec"], ["xxhash/[~0.8]"]),
    "net_enet": (["net"], ["enet/[^1.3.17]", "openssl/[^3]"]),
    "rollback": (["save", "net"], []),
    "rollback_enet": (["rollback", "net_enet"], []),
    "guest": ([], ["tomlplusplus/[^3.3]"]),
    "lua": (["guest"], ["lua/[>=5.4 <5.6]"]),
    "inspect": (["save"], ["cpp-httplib/[>=0.11.4]"]),
}


class Quire(ConanFile):
    name = "quire"
    description = "An entity component system that also schedules, saves, rolls back and replicates"
    license = "MIT"
    package_type = "library"
    settings = "os", "arch", "compiler", "build_type"
    options = {name: [True, False] for name in ["shared", *MODULES]}
    default_options = {name: False for name in ["shared", *MODULES]}
    exports_sources = "CMakeLists.txt", "LICENSE", "cmake/*", "include/*", "src/*", "tools/*"

    def set_version(self) -> None:
        self.version = re.findall(r"Quire VERSION (\S+)", load(self, os.path.join(self.recipe_folder, "CMakeLists.txt")))[0]

    def modules(self) -> list[str]:
        return [module for module in MODULES if self.options.get_safe(module)]

    def validate(self) -> None:
        check_min_cppstd(self, 20)
        for module in self.modules():
            for used in MODULES[module][0]:
                if used not in self.modules():
                    raise ConanInvalidConfiguration(f"{module} needs {used}. Add -o 'quire/*:{used}=True'")

    def requirements(self) -> None:
        for package in sorted({package for module in self.modules() for package in MODULES[module][1]}):
            self.requires(package, transitive_headers=package.startswith("glm/"))

    def layout(self) -> None:
        cmake_layout(self)

    def generate(self) -> None:
        toolchain = CMakeToolchain(self)
        toolchain.cache_variables["BUILD_TESTING"] = False
        for module in [*MODULES, "tbb", "gpu", "cluster", "tools"]:
            toolchain.cache_variables[f"QUIRE_BUILD_{module.upper()}"] = "ON" if module in self.modules() else "OFF"
        toolchain.generate()
        CMakeDeps(self).generate()

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self) -> None:
        CMake(self).install()
        for own in ("cmake", "pkgconfig"):
            rmdir(self, os.path.join(self.package_folder, "lib", own))

    def package_info(self) -> None:
        self.cpp_info.set_property("cmake_file_name", "Quire")
        self.cpp_info.set_property("cmake_target_name", "quire::all")
        core = self.cpp_info.components["core"]
        core.set_property("cmake_target_name", "quire::quire")
        core.libs = ["quire"]
        if self.settings.os in ("Linux", "FreeBSD"):
            core.system_libs = ["pthread", "dl", "m"]
        if self.settings.compiler == "msvc":
            core.cxxflags = ["/Zc:preprocessor", "/utf-8", "/wd5030"]
        for module in self.modules():
            used, packages = MODULES[module]
            names = [package.split("/")[0] for package in packages]
            self.cpp_info.components[module].libs = [f"quire_{module}"]
            self.cpp_info.components[module].requires = ["core", *used, *(f"{name}::{name}" for name in names)]
        if "rollback" in self.modules() and self.settings.compiler != "msvc":
            self.cpp_info.components["rollback"].cxxflags = ["-ffp-contract=off"]
