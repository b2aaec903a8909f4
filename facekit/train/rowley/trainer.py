"""`facekit train rowley`: jittered faces against false alarms that are gathered as it learns."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from facekit import _core
from facekit.atomic import replacing
from facekit.media.arrays import Pixels
from facekit.train.loop import fit, muon
from facekit.train.rowley.network import SIDE, RowleyNetwork
from facekit.train.run import Run, console
from facekit.train.windows.backgrounds import Backgrounds
from facekit.train.windows.examples import Examples, Jitter
from facekit.train.windows.sources import read_backgrounds, read_objects

JITTER = Jitter(degrees=10, scale=0.1, shift_px=0.5, mirror=True, degrade=True)
ROUNDS = 30  # of bootstrapping
FACES_A_STEP, ALARMS_A_STEP = 256, 512
# These three grow with the steps, so that a short run is short in every part.
STEPS_A_VISIT, ALARMS_MINED_A_STEP, FACES_DRAWN_A_STEP = 10, 3, 25
MINED_LOGIT = -1.5  # near misses teach as much as false alarms, and are commoner


class Learner(nn.Module):
    """The network with the windows that it learns from, so that a checkpoint holds both."""

    faces: Tensor
    alarms: Tensor
    step: Tensor
    mined: Tensor

    def __init__(self, faces: int, alarms: int) -> None:
        super().__init__()
        self.network = RowleyNetwork()
        self.register_buffer("faces", torch.zeros(faces, SIDE, SIDE, dtype=torch.uint8))
        self.register_buffer("alarms", torch.zeros(alarms, SIDE, SIDE, dtype=torch.uint8))
        self.register_buffer("step", torch.tensor(0))
        self.register_buffer("mined", torch.tensor(0))

    def add_alarms(self, windows: Pixels) -> None:
        """The oldest, which are the easiest, make room."""
        places = (int(self.mined) + torch.arange(len(windows))) % len(self.alarms)
        self.alarms[places] = _equalised(windows).to(self.alarms.device)
        self.mined += len(windows)

    def loss(self, rng: np.random.Generator) -> Tensor:
        faces = rng.integers(len(self.faces), size=FACES_A_STEP)
        alarms = rng.integers(min(int(self.mined), len(self.alarms)), size=ALARMS_A_STEP)
        logits = self.network(torch.cat([self.faces[faces], self.alarms[alarms]])).float()
        self.step += 1
        return functional.softplus(torch.cat([-logits[: len(faces)], logits[len(faces) :]])).mean()


def train_rowley(
    face_sources: Sequence[Path], background_sources: Sequence[Path], run: Run
) -> None:
    photos, scenes = read_objects(face_sources), read_backgrounds(background_sources)
    # The steps set the sizes of its buffers.
    checkpoint = run.checkpoint(photos + scenes, len(photos), run.steps)
    examples, backgrounds = Examples(photos, (SIDE, SIDE)), Backgrounds(scenes, (SIDE, SIDE))
    console.print(f"{len(examples):,} faces")
    round_steps = -(-run.steps // ROUNDS)
    wanted, visits = ALARMS_MINED_A_STEP * round_steps, -(-round_steps // STEPS_A_VISIT)
    torch.manual_seed(run.seed)
    learner = Learner(FACES_DRAWN_A_STEP * round_steps, ROUNDS * wanted)

    def bootstrap(rng: np.random.Generator) -> None:
        learner.faces.copy_(_equalised(examples.draw(len(learner.faces), JITTER, rng)))
        network = _core.RowleyNetwork("the network in training", learner.network.container())

        def find(grey: Pixels) -> NDArray[np.int32]:
            return network.scan(grey[..., None], MINED_LOGIT)[0]

        harvest = backgrounds.mine(find if learner.step else None, wanted, visits, rng)
        learner.add_alarms(harvest.windows)

    def batch_loss(rng: np.random.Generator, _step: int) -> Tensor:
        if learner.step % round_steps == 0:
            bootstrap(rng)
        return learner.loss(rng)

    fit(learner, batch_loss, muon(rate=2e-2, weight_decay=0.003), run, checkpoint)
    with replacing(run.output) as partial:
        partial.write_bytes(learner.network.container())


def _equalised(windows: Pixels) -> Tensor:
    return torch.from_numpy(_core.equalise_windows(windows))
