"""Fixtures for every area: the bundled examples, and a short way from a config to its analysis."""

import gc

import pytest
from hypothesis import settings

from fitsheet.resources import bundled

pytest_plugins = ["reading", "scheduling", "serving", "mailing", "renderers"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# At Python's own thresholds, the collector keeps walking the objects of every library and test that is loaded.
gc.set_threshold(200_000)

SLOWEST = ("tests/execution/", "tests/run/", "tests/render/", "tests/compare/", "tests/test_")


def pytest_collection_modifyitems(items):
    """Files go to the workers in this order, so the quick ones come last and the workers end together."""
    items.sort(key=lambda item: not item.nodeid.startswith(SLOWEST))


@pytest.fixture(scope="session")
def example():
    """`example("sales", "model.log=price")` is that example's config, with overrides."""
    from fitsheet.config import read_config

    return lambda name, *overrides: read_config(bundled("configs") / f"{name}.yaml", overrides)


@pytest.fixture(scope="session")
def analysed(tmp_path_factory):
    """`analysed(config, frame=None)` loads, fits and checks in this process."""
    from fitsheet.execution.machine import execution
    from fitsheet.run.analyse import analyse, read_inputs
    from fitsheet.run.details import with_details

    def analysis_of(config, frame=None):
        with execution(config, tmp_path_factory.mktemp("scratch")) as means:
            analysis = analyse(*read_inputs(config, means, frame)[0], means, lambda done, total: None)
        return with_details(analysis, analysis.results.groups.filter(status="fitted")["group_id"].to_list())

    return analysis_of


@pytest.fixture(scope="session")
def sales(example, analysed):
    return analysed(example("sales"))


@pytest.fixture(scope="session")
def housing(example, analysed):
    return analysed(example("housing-trend"))


@pytest.fixture(scope="session")
def advertising(example, analysed):
    return analysed(example("advertising"))
