# SPDX-License-Identifier: GPL-3.0-or-later
"""The fixtures of the integration tests. docs/contributing/sandbox.md describes them."""

from contextlib import ExitStack, closing

import pytest

from tests.harness import sharing
from tests.harness import wait_until as wait
from tests.harness.spares import Spares
from tests.sandbox.errors import SandboxError
from tests.sandbox.layout import Layout
from tests.sandbox.lifecycle import require_services
from tests.sandbox.settings import Settings

pytest.register_assert_rewrite(
    "tests.integration.day_two.scenes",
    "tests.integration.harm.scenes",
    "tests.integration.walk.oracle",
    "tests.integration.faults.life",
    "tests.integration.moves.scenes",
    "tests.integration.real.journal",
    "tests.integration.scaling.support",
    "tests.integration.serving.scenes",
)


@pytest.fixture(autouse=True)
def sandbox(request):
    """The running sandbox: shared with other tests, unless this one is marked `exclusive`."""
    exclusive = request.node.get_closest_marker("exclusive") is not None
    with ExitStack() as held:
        try:
            running = held.enter_context(sharing.hold(Layout(), exclusive=exclusive))
            marked = request.node.get_closest_marker
            profiles = tuple(name for marker in request.node.iter_markers("profile") for name in marker.args)
            wanted = Settings(**{name: bool(marked(name)) for name in ("heat", "traffic", "real")}, profiles=profiles)
            require_services(running.settings, wanted)
        except SandboxError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        yield running


@pytest.fixture(scope="session")
def spares():
    with closing(Spares()) as kept:
        yield kept


@pytest.fixture
def new_project(sandbox, spares, tmp_path_factory):
    """Gives empty projects, each with a network `private`, and empties them after the test."""
    with ExitStack() as projects:

        def make(router=True):
            return projects.enter_context(spares.project(sandbox, tmp_path_factory.mktemp("project"), router=router))

        yield make
        if sandbox.exclusive:
            sandbox.faults()  # a slow boot would hold up the purge


@pytest.fixture
def project(new_project):
    """An empty project whose network `private` is routed to `public`."""
    return new_project()


@pytest.fixture
def wait_until():
    return wait
