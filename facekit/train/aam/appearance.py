"""The shape model, the texture model and the 3D face."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import Delaunay

from facekit import _core
from facekit.train.aam.shapes import ShapedFace
from facekit.train.linear import Arrays, Components, as_stored
from facekit.train.points import Points, as_pairs

SHAPE_MODES, TEXTURE_MODES = 40, 48
PROCRUSTES_ROUNDS = 5
AXIS_RIDGE = 2e-4
LEAST_POSES = 20


def as_rows(points: Points) -> np.typing.NDArray[np.float32]:
    return as_pairs(points).reshape(*points.shape, 2)


def placements(mean: Points, shapes: Points) -> tuple[Points, Points]:
    """The factor and the shift, each (shapes, 1), that bring the mean nearest to each shape."""
    return (shapes @ mean.conj() / len(mean))[:, None], shapes.mean(axis=1, keepdims=True)


def aligned(mean: Points, shapes: Points) -> Points:
    factors, shifts = placements(mean, shapes)
    return (shapes - shifts) / factors


def procrustes_mean(shapes: Points) -> Points:
    """About the origin, with a root mean square radius of 1."""
    mean = shapes.mean(axis=0)
    for _ in range(PROCRUSTES_ROUNDS):
        mean = aligned((mean - mean.mean()) / mean.std(), shapes).mean(axis=0)
    return np.asarray(mean)


def appearance_arrays(faces: Sequence[ShapedFace]) -> Arrays:
    shapes = np.array([face.points for face in faces])
    shape = Components.of(as_pairs(aligned(procrustes_mean(shapes), shapes)), SHAPE_MODES)
    mean = shape.mean.reshape(-1, 2).astype(np.float32)
    triangles = Delaunay(mean).simplices.astype(np.int32)
    warp = _core.TextureWarp(mean, triangles.tolist())
    textures = np.array(
        [warp.texture(face.patch[..., None], as_rows(face.points)) for face in faces]
    )
    texture = Components.of(textures, TEXTURE_MODES)
    return {"triangles": triangles, **shape.arrays("shape"), **texture.arrays("texture")}


def appearance_part(arrays: Arrays) -> Arrays:
    """Those that `appearance_arrays` made."""
    return {n: a for n, a in arrays.items() if n.startswith(("triangles", "shape.", "texture."))}


def axis_arrays(faces: Sequence[ShapedFace], mean: Points) -> Arrays:
    """The inverse of a 3D face: the weights that take its points, as seen, to the head's axes.

    Fitted to real faces, it learns to pass over identity, expression and the sliding jaw line.
    """
    posed = [face for face in faces if np.isfinite(face.axes).all()]
    if len(posed) < LEAST_POSES:
        return {}
    shapes, axes = np.array([f.points for f in posed]), np.array([f.axes for f in posed])
    factors, shifts = placements(mean, shapes)
    points = (shapes - shifts) / abs(factors)
    gram = (points.conj().T @ points).real + AXIS_RIDGE * len(posed) * np.eye(len(mean))
    return {"axis_weights": as_stored(np.linalg.solve(gram, (points.conj().T @ axes).real))}
