"""Models that the real stable-baselines3 has trained and saved."""

import sys

import numpy as np
import pytest

from tests.support.commands import assert_refused, output_of, run
from tests.support.foreign import games_so_far
from tictactoe_game import GameConfig
from tictactoe_runtime import OnnxPolicy

pytestmark = [pytest.mark.thorough, pytest.mark.filterwarnings("ignore")]

CONFIG, GAME = GameConfig(4, 3), ["--board-size=4", "--win-length=3"]
WRAPPER = """
import torch
from sb3_contrib import MaskablePPO

class Wrapper(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.policy = MaskablePPO.load("agent.zip").policy

    def forward(self, boards):
        actor, critic = self.policy.mlp_extractor(self.policy.extract_features(boards))
        return self.policy.action_net(actor), 5 + self.policy.value_net(critic)
"""

SEEN_AS = {
    "signed": lambda view: view.reshape(4, 4),
    "own,other": lambda view: np.stack([view == 1, view == -1], axis=-1).reshape(4, 4, 2),
    "own,other,empty": lambda view: (
        255 * np.stack([view == 1, view == -1, view == 0], axis=-1).reshape(4, 4, 3)
    ),
    "numbered": lambda view: np.select([view == 1, view == -1], [1, 2]),
}


def trained(path, algorithm="MaskablePPO", planes="signed", **options):
    import gymnasium
    import sb3_contrib
    import stable_baselines3
    from gymnasium import spaces

    class Solitaire(gymnasium.Env):
        action_space = spaces.Discrete(16)
        observation_space = {
            "signed": spaces.Box(-1, 1, (4, 4), np.int8),
            "own,other": spaces.Box(0, 1, (4, 4, 2), np.int8),
            "own,other,empty": spaces.Box(0, 255, (4, 4, 3), np.uint8),
            "numbered": spaces.MultiDiscrete([3] * 16),
            "dict": spaces.Dict(board=spaces.Box(-1, 1, (16,))),
        }[planes]

        def reset(self, **_):
            return self.observation_space.sample(), {}

        def step(self, action):
            return self.observation_space.sample(), float(action), True, False, {}

        def action_masks(self):
            return np.ones(16, bool)

    make = getattr(sb3_contrib, algorithm, None) or getattr(stable_baselines3, algorithm)
    options |= {"n_steps": 64} if "DQN" not in algorithm else {"buffer_size": 100}
    policy = "MultiInputPolicy" if planes == "dict" else "MlpPolicy"
    model = make(policy, Solitaire(), seed=0, **options).learn(128)
    model.save(path)
    return model


@pytest.mark.parametrize(
    ("algorithm", "planes"),
    [
        ("MaskablePPO", "signed"),
        ("MaskablePPO", "own,other"),
        ("MaskablePPO", "own,other,empty"),
        ("PPO", "numbered"),
        ("DQN", "signed"),
        ("QRDQN", "signed"),
    ],
)
def test_one_command_gives_a_file_that_scores_best_what_the_library_would_play(
    tmp_path, algorithm, planes
):
    model = trained(tmp_path / "agent.zip", algorithm, planes)
    flags = (
        [] if planes == "signed" else ["--planes", planes, "--channels-last"][: 2 + ("," in planes)]
    )
    output_of("tictactoe-export", "agent.zip", *GAME, *flags, "--output=m.onnx", cwd=tmp_path)
    served = OnnxPolicy.load(tmp_path / "m.onnx")
    assert not served.has_value
    for position, *_ in games_so_far(CONFIG):
        view = np.array(position.movers_view)
        seen = SEEN_AS[planes](view).astype(model.observation_space.dtype)
        if algorithm == "MaskablePPO":
            action, _ = model.predict(seen, deterministic=True, action_masks=view == 0)
            assert served.choose_move(position) == action
        else:
            assert served.predict([view])[0].argmax() == model.predict(seen, deterministic=True)[0]


def test_the_critic_is_served_within_the_ends_that_are_named(tmp_path):
    options = {"policy_kwargs": {"share_features_extractor": False}}
    policy = trained(tmp_path / "agent.zip", **options).policy
    flags = *GAME, "--value-range=-2,2", "--output=m.onnx"
    output_of("tictactoe-export", "agent.zip", *flags, cwd=tmp_path)
    for position, *_ in games_so_far(CONFIG, 1):
        seen, _ = policy.obs_to_tensor(np.reshape(position.movers_view, (4, 4)))
        expected = np.clip(policy.predict_values(seen).item() / 2, -1, 1)
        assert OnnxPolicy.load(tmp_path / "m.onnx").value(position) == pytest.approx(
            expected, abs=1e-5
        )


def test_each_other_way_to_try_it_works_or_names_what_mends_it(tmp_path, monkeypatch):
    def export(*words):
        return run("tictactoe-export", *words, *GAME, "--output=m.onnx", cwd=tmp_path)

    trained(tmp_path / "agent.zip")
    trained(tmp_path / "planes.zip", planes="own,other")
    trained(tmp_path / "dict.zip", planes="dict")
    (tmp_path / "wrapper.py").write_text(WRAPPER)
    loaded = "sb3_contrib:MaskablePPO.load('agent.zip')"
    assert_refused(export("--module", loaded), f"{loaded}.policy")
    assert export("--module", f"{loaded}.policy").returncode == 0
    assert_refused(export("--module=wrapper:Wrapper"), "--value-output none")
    assert export("--module=wrapper:Wrapper", "--value-output=none").returncode == 0
    assert_refused(export("--module=wrapper:Wrapper", "--weights=agent.zip"), "name it as FILE")
    assert_refused(export("planes.zip"), "--planes own,other")
    assert_refused(export("dict.zip"), "observation is a Dict", "--module")

    for name in [name for name in sys.modules if name.startswith("sb3_contrib")]:
        monkeypatch.setitem(sys.modules, name, None)
    assert_refused(export("agent.zip"), "pip install sb3-contrib")
