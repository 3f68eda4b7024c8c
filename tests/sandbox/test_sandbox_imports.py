"""The sandbox's imports run one way, counting those made only for type checking."""

import graphlib

import grimp
import pytest


@pytest.mark.parametrize("depth", [2, 3, None], ids=["packages", "subpackages", "modules"])
def test_the_imports_form_no_circle(depth):
    graph = grimp.build_graph("ekspath_sandbox", cache_dir=None)
    imports = {}
    for module in graph.modules:
        own = tuple(module.split(".")[:depth])
        others = {tuple(other.split(".")[:depth]) for other in graph.find_modules_directly_imported_by(module)}
        imports.setdefault(own, set()).update(others - {own})

    order = list(graphlib.TopologicalSorter(imports).static_order())

    assert order.index(("ekspath_sandbox", "project")) < order.index(("ekspath_sandbox", "sandbox"))
