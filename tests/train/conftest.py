import pytest
from typer.testing import CliRunner

from facekit.cli import app


@pytest.fixture(scope="session")
def train():
    def run(*arguments, status=0):
        run = CliRunner().invoke(app, ["train", *map(str, arguments)], catch_exceptions=False)
        assert run.exit_code == status, run.output
        return run.output

    return run


@pytest.fixture(scope="session")
def settled():
    import torch

    def with_fitting_norms(network, inputs):
        torch.optim.swa_utils.update_bn([inputs], network)
        return network.eval()

    return with_fitting_norms
