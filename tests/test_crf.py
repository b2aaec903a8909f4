from itertools import product

import numpy as np
import pycrfsuite
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facekit import _core


@pytest.mark.parametrize("states", [2, 4])
def test_posteriors_and_path_are_crfsuites(states, tmp_path):
    rng, names = np.random.default_rng(states), [str(state) for state in range(states)]

    def sequence(length):
        path = np.cumsum(rng.random(length) < 0.2) % states
        features = rng.normal(np.eye(states)[path], 1)
        return features, [dict(zip(names, row, strict=True)) for row in features], path

    options = {"feature.possible_states": True, "feature.possible_transitions": True, "c2": 0.1}
    trainer = pycrfsuite.Trainer(params=options, verbose=False)
    for _ in range(10):
        _, items, path = sequence(60)
        trainer.append(items, list(map(str, path)))
    trainer.train(str(tmp_path / "model"))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(tmp_path / "model"))
    info = tagger.info()
    weights, transitions = (
        np.array([[table.get((a, b), 0) for b in names] for a in names])
        for table in (info.state_features, info.transitions)
    )

    features, items, _ = sequence(500)
    path = tagger.tag(items)
    expected = [[tagger.marginal(name, t) for name in names] for t in range(500)]
    _, posteriors, _ = _core.forward_backward(features @ weights, transitions, [500])
    np.testing.assert_allclose(posteriors, expected, atol=1e-5)
    assert _core.viterbi(features @ weights, transitions) == list(map(int, path))


@given(st.integers(1, 5), st.integers(2, 3), st.sampled_from([1, 25]), st.integers(0, 99))
def test_short_chains_agree_with_a_sum_over_every_path(frames, states, scale, seed):
    rng = np.random.default_rng(seed)
    emissions = rng.normal(0, 20 * scale, (frames, states))
    emissions[0, 0], transitions = -np.inf, rng.uniform(-scale, scale, (states, states))
    paths = np.array(list(product(range(states), repeat=frames)))
    scores = emissions[range(frames), paths].sum(1) + transitions[paths[:, :-1], paths[:, 1:]].sum(
        1
    )
    shares, visits = np.exp(scores - np.logaddexp.reduce(scores)), np.eye(states)[paths]

    log_partition, posteriors, pairs = _core.forward_backward(emissions, transitions, [frames])
    assert log_partition == pytest.approx(np.logaddexp.reduce(scores))
    np.testing.assert_allclose(posteriors, np.einsum("p,pts->ts", shares, visits), atol=1e-9)
    expected_pairs = np.einsum("p,pta,ptb->ab", shares, visits[:, :-1], visits[:, 1:])
    np.testing.assert_allclose(pairs, expected_pairs, atol=1e-9)
    assert _core.viterbi(emissions, transitions) == paths[scores.argmax()].tolist()
