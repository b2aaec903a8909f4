import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from facekit import Analyzer, ModelError, _core, models

# Channels, size, stride and skip: every tile shape, a residual, and a merge from a coarser map.
WIRING = [
    (32, 6, 4, 0),
    (48, 3, 2, 0),
    (48, 3, 1, 2),
    (80, 3, 2, 0),
    (48, 1, 1, 3),
    (112, 3, 1, 0),
    (16, 1, 1, 0),
]


def random_network(seed):
    rng, inputs = np.random.default_rng(seed), 4
    arrays = {"wiring": np.array([layer[2:] for layer in WIRING], np.int32)}
    for index, (channels, size, _, skip) in enumerate(WIRING):
        shape = (channels, size, size, inputs)
        weight = rng.integers(-64, 65, shape, np.int8)
        weight[0], weight[1] = 64, -64  # the sums that could saturate
        arrays[f"layer{index}.weight"] = weight
        arrays[f"layer{index}.bias"] = rng.integers(-9000, 9000, channels, np.int32)
        scale = rng.uniform(0.5, 2, channels) / (30 * np.sqrt(weight[0].size))
        arrays[f"layer{index}.scale"] = scale.astype(np.float32)
        if skip:
            arrays[f"layer{index}.skip_scale"] = rng.random(channels, np.float32)
        inputs = channels
    return arrays


def reference_cells(arrays, pixels):
    height, width = pixels.shape[:2]
    maps = [np.pad(pixels, ((0, -height % 16), (0, -width % 16), (0, 1)))]
    for index, (stride, skip) in enumerate(arrays["wiring"]):
        weight, bias, scale = (arrays[f"layer{index}.{n}"] for n in ("weight", "bias", "scale"))
        size = weight.shape[1]
        border = (size - stride + 1) // 2
        padded = np.pad(maps[-1].astype(float), ((border, border), (border, border), (0, 0)))
        windows = sliding_window_view(padded, (size, size), (0, 1))[::stride, ::stride]
        sums = np.tensordot(windows, weight.astype(float), ((3, 4, 2), (1, 2, 3))) + bias
        values = sums.astype(np.float32) * scale
        if skip:
            repeat = len(maps[skip]) // len(values)
            values = values.repeat(repeat, 0).repeat(repeat, 1)
            values += maps[skip] * arrays[f"layer{index}.skip_scale"]
        maps.append(values.round().clip(0, 255).astype(np.uint8))
    return values


def saved(arrays, folder, **metadata):
    safetensors.numpy.save_file(arrays, folder / "m.safetensors", models.DETECTOR_FORMAT | metadata)
    return folder / "m.safetensors"


@given(st.integers(1, 100), st.integers(1, 100), st.integers(0, 1000))
def test_kernels_match_numpy_exactly(simd_level, tmp_path, height, width, seed):
    arrays = random_network(seed)
    pixels = np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
    cells = _core.dense_cells(saved(arrays, tmp_path), pixels)
    np.testing.assert_array_equal(cells, reference_cells(arrays, pixels))


def test_bundled_network_matches_numpy_exactly(simd_level, astronaut):
    arrays, pixels = (
        safetensors.numpy.load_file(models.DETECTORS["dense"]),
        astronaut[:200, 100:330],
    )
    cells = _core.dense_cells(models.DETECTORS["dense"], pixels)
    np.testing.assert_array_equal(cells, reference_cells(arrays, pixels))


@pytest.mark.parametrize(
    ("name", "change", "fault"),
    [
        ("layer1.weight", lambda a: a[..., :16].copy(), "wrong shape"),
        ("layer1.weight", lambda a: np.full_like(a, 65), "outside -64 to 64"),
        ("layer1.weight", lambda a: a[:, :2].copy(), "size or stride"),
        ("layer1.bias", lambda a: a.astype(np.float32), "not of type I32"),
        ("layer1.scale", lambda a: a * np.nan, "out of range"),
        ("wiring", lambda a: a * np.int32([1, 5]), "cannot see"),
        ("wiring", lambda a: np.minimum(a, np.int32([4, 1])), "another shape"),
        ("wiring", lambda a: np.vstack([a, a]), "no array 'layer7.weight'"),
    ],
)
def test_a_wrong_array_is_named(tmp_path, name, change, fault):
    arrays = random_network(0)
    arrays[name] = change(arrays[name])
    with pytest.raises(ModelError, match=f"m.safetensors.*{fault}"):
        _core.load_detector(saved(arrays, tmp_path))


@pytest.mark.parametrize(
    ("metadata", "fault"), [({"kind": "crf"}, "kind"), ({"format_version": "2"}, "version 2")]
)
def test_another_kind_or_version_is_refused(tmp_path, metadata, fault):
    with pytest.raises(ModelError, match=fault):
        _core.load_detector(saved(random_network(0), tmp_path, **metadata))


@given(st.floats(0, 1, exclude_max=True))
def test_a_truncated_file_is_refused(tmp_path, share):
    whole = models.DETECTORS["dense"].read_bytes()
    (tmp_path / "cut").write_bytes(whole[: int(len(whole) * share**4)])
    with pytest.raises(ModelError, match="cut"):
        _core.load_detector(tmp_path / "cut")


@given(st.integers(0, 3500), st.binary(min_size=1, max_size=2))
def test_a_damaged_header_is_refused_or_harmless(tmp_path, astronaut, position, damage):
    content = bytearray(models.DETECTORS["dense"].read_bytes())
    content[position : position + len(damage)] = damage
    (tmp_path / "damaged").write_bytes(content)
    try:
        analyzer = Analyzer(tasks="detect", detector=tmp_path / "damaged", device="cpu")
    except ModelError as error:
        assert "damaged" in str(error)
    else:
        assert np.isfinite(analyzer(astronaut[::4, ::4]).boxes).all()
