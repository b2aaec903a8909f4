"""`facekit train au`: a CRF for each action unit that the sets code, and its intensity."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from facekit import models
from facekit._core import MOST_STATES
from facekit.atomic import replacing
from facekit.tables.labels import LabelledPhoto, read_labels
from facekit.train.aam.appearance import appearance_part
from facekit.train.linear import Arrays, Components, Floats, as_stored, feature_mapping
from facekit.train.run import Run, console
from facekit.train.units.crf import Coded, fit_crf
from facekit.train.units.samples import RADIUS_PX, Row, Sample, Sampler

# The price of each kind's weights, for features of about unit variance.
PENALTIES = {"shape": 1000.0, "texture": 4000.0, "cnn": 100.0, "sift": 4000.0}
INTENSITY_PENALTY = 5  # times those, since frames repeat each other
SIFT_MODES = 160
SAMPLES_FOR_MODES = 12_000
LEAST_INTENSITY = 0.5  # OpenFace often calls a unit present and gives it less, which is no label
MOST_GAP = 0.3  # a teacher's probability further than this from a state is no label


def train_units(
    sets: Sequence[Path], numbers: Sequence[int], kinds: Sequence[str], as_chains: bool, run: Run
) -> None:
    """Without `numbers`, every unit that the sets code. `run.steps` bounds the iterations."""
    if unknown := set(kinds) - set(PENALTIES):
        raise ValueError(f"unknown feature {min(unknown)!r}; choose from {', '.join(PENALTIES)}")
    coded_sets = [(folder, read_labels(folder, "train", needs_files=False)) for folder in sets]
    sampler = Sampler()
    # It holds only features. The units are fitted anew each time, so their settings may differ.
    checkpoint = run.checkpoint(
        [item for _, items in coded_sets for item in items], sampler.fingerprint()
    )
    if table := checkpoint.load():
        console.print(f"continuing with the features in {checkpoint.file}")
    else:
        checkpoint.save(table := _observe(coded_sets, sampler, run.seed))
    widths = [len(table[f"{kind}.deviations"]) for kind in ("shape", "texture")]
    widths += [
        table["features"].shape[1] - sum(widths) - len(table["sift.deviations"]),
        len(table["sift.deviations"]),
    ]
    used = np.append(np.repeat([kind in kinds for kind in PENALTIES], widths), True)
    penalties = np.append(np.repeat(list(PENALTIES.values()), widths), 1e-3)[used]
    features = np.column_stack([table["features"], np.ones(len(table["features"]), np.float32)])[
        :, used
    ]

    coded = table["numbers"].tolist()
    if missing := set(numbers) - set(coded):
        raise ValueError(f"the sets do not code unit {min(missing)} both as absent and as present")
    arrays = appearance_part(table)
    chains = np.cumsum(~table["follows"])
    units, columns = [], []
    for number in numbers or coded:
        states, intensities = table[f"states{number}"], table[f"intensities{number}"]
        rows = np.isin(chains, chains[states >= 0])
        crf = fit_crf(
            Coded(features[rows], states[rows], table["follows"][rows]),
            penalties,
            as_chains,
            run.steps,
        )
        columns += [*crf.weights.T, _intensity_weights(features, intensities, penalties)]
        units.append((number, len(crf.transitions), not np.isnan(intensities).all()))
        arrays |= {
            f"unit{number}.{part}": as_stored(getattr(crf, part))
            for part in ("transitions", "video_gains", "video_biases")
        }
        console.print(
            f"AU{number:02}: {len(crf.transitions)} states, "
            f"present in {np.sum(states > 0):,} of {np.sum(states >= 0):,}"
        )

    weights = np.zeros((len(used), len(columns)))
    weights[used] = np.transpose(columns)
    direct, of_modes = np.split(weights[:-1], [-widths[-1]])
    of_points = table["sift.basis"] / table["sift.deviations"] @ of_modes
    at_mean = weights[-1] - table["centre"] @ direct
    arrays |= feature_mapping("sift", of_points, table["sift.mean"], at_mean, RADIUS_PX)
    arrays |= {"units": np.array(units, np.int32), "parameter_weights": as_stored(direct)}
    with replacing(run.output) as file:
        file.write_bytes(safetensors.numpy.save(arrays, models.ACTION_UNITS_FORMAT))


def _observe(
    sets: Sequence[tuple[Path, list[LabelledPhoto]]], sampler: Sampler, seed: int
) -> Arrays:
    """The slow part, so the checkpoint keeps it: each sample's features and codes."""
    samples = []
    for folder, items in sets:
        found = sampler.samples(items)
        console.print(f"{folder}: {len(found):,} faces")
        samples += found
    table = (
        sampler.appearance | _codes([sample.row for sample in samples]) | _features(samples, seed)
    )
    table["follows"] = np.array([sample.follows for sample in samples])
    return table


def _features(samples: Sequence[Sample], seed: int) -> Arrays:
    """Centred. A sample without a picture is average in all but its shape."""
    seen = [sample for sample in samples if sample.at_points is not None]
    if len(seen) < 2:
        raise ValueError("found too few coded faces in the pictures")
    spread = seen[:: len(seen) // SAMPLES_FOR_MODES + 1]
    sift = Components.of(np.array([sample.at_points for sample in spread]), SIFT_MODES, seed)
    centre = np.mean([sample.parameters for sample in seen], axis=0, dtype=float)
    features = np.zeros((len(samples), len(centre) + len(sift.deviations)), np.float32)
    for row, sample in zip(features, samples, strict=True):
        row[: len(sample.parameters)] = sample.parameters - (
            0 if sample.at_points is None else centre
        )
    pictured = np.flatnonzero([sample.at_points is not None for sample in samples])
    for part in np.array_split(pictured, len(pictured) // 1000 + 1):
        features[part, len(centre) :] = sift.parameters(
            np.array([samples[i].at_points for i in part])
        )
    return {"features": features, "centre": centre, **sift.arrays("sift")}


def _codes(rows: Sequence[Row]) -> Arrays:
    arrays: Arrays = {}
    numbers = []
    names = {name for row in rows for name in row if name.startswith("AU")}
    for number in sorted({int(re.findall(r"\d+", name)[0]) for name in names}):
        values = _column(rows, number, ("", "_c"))
        if ((values < 0) | (values >= MOST_STATES - 0.5)).any():
            raise ValueError(f"AU{number:02}'s states must be numbered from 0 to {MOST_STATES - 1}")
        states = np.where(abs(values - values.round()) <= MOST_GAP, values.round(), -1)
        intensities = _column(rows, number, ("_r",))
        if states.max() == 1:
            states[(states == 1) & (intensities < LEAST_INTENSITY)] = -1
        if (states == 0).any() and (states > 0).any():
            numbers.append(number)
            arrays[f"states{number}"] = states.astype(np.int32)
            arrays[f"intensities{number}"] = intensities
    if not numbers:
        raise ValueError("the sets code no unit, such as `AU12`, both as absent (0) and as present")
    return arrays | {"numbers": np.array(numbers, np.int32)}


def _column(rows: Sequence[Row], number: int, endings: Sequence[str]) -> NDArray[np.float64]:
    names = [f"AU{digits}{end}" for end in endings for digits in (f"{number:02}", number)]
    return np.array([next((row[name] for name in names if name in row), np.nan) for row in rows])


def _intensity_weights(features: Floats, intensities: Floats, penalties: Floats) -> Floats:
    known = ~np.isnan(intensities)
    gram = features[known].T @ features[known] + np.diag(INTENSITY_PENALTY * penalties)
    return np.linalg.solve(gram, intensities[known] @ features[known])
