import os

import pytest
from hypothesis import HealthCheck, settings

os.environ.update(ORT_DISABLE_TELEMETRY="1", RAY_USAGE_STATS_ENABLED="0")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def run_cli(capsys):
    """Run the command in this process. Gives its output, or its error message if it must fail."""
    from harsanyi.cli import main

    def run(*arguments, status=0):
        actual = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert actual == status, err
        return err if status else out

    return run
