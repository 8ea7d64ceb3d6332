"""The tree stays one that a newcomer can take in."""

import graphlib
import tomllib
from collections import Counter
from pathlib import Path

import grimp

ROOT = Path(__file__).parents[1]
PACKAGES = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["root_packages"]
MOST_MODULES = 14


def test_no_module_imports_itself_by_any_route():
    """Imports inside functions, and those for the type checker, count too."""
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) > 300


def test_no_folder_is_a_heap():
    modules = [path for package in PACKAGES for path in (ROOT / package).rglob("[!_]*.py")]
    sizes = Counter(path.parent for path in modules if path.parent.name != "migrations")
    assert len(sizes) > 30
    assert {folder: size for folder, size in sizes.items() if size > MOST_MODULES} == {}
