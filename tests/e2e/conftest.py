import pytest

from tests.quick_starts import quick_starts  # noqa: F401
from tests.stacks import ROOT

pytest.register_assert_rewrite("tests.e2e.least_privilege", "tests.e2e.observing")


@pytest.fixture(scope="module")
def project(sandbox):
    """A copy of this repository's Pulumi project, in the file's sandbox."""
    return sandbox.project(ROOT)
