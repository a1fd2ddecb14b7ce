"""The policies of stable-baselines3 and sb3-contrib, whose own `forward` draws an action."""

import sys
import warnings
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from tictactoe_export._errors import UnfitModelError, gist, log
from tictactoe_export._io_spec import IoSpec, words_of

_BRIGHTEST = 255


def load_policy(path: Path) -> nn.Module:
    """The file names its policy's class, so which algorithm trained it does not matter."""
    sys.path.insert(0, str(Path.cwd()))  # for a features extractor of the user's own
    try:
        from stable_baselines3.common.save_util import load_from_zip_file

        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            data, weights, _ = load_from_zip_file(file, device="cpu")
            spaces = data["observation_space"], data["action_space"]
            policy: nn.Module = data["policy_class"](
                *spaces, lambda _: 0.0, **data["policy_kwargs"]
            )
        policy.load_state_dict(weights["policy"])
    except ModuleNotFoundError as error:
        name = str(error.name).partition(".")[0]
        if name in ("stable_baselines3", "sb3_contrib"):
            remedy = f"install it with: pip install {name.replace('_', '-')}"
        else:
            remedy = "install that, or run this in the folder that holds it"
        raise UnfitModelError(f"{path} needs the Python module {name}; {remedy}.") from error
    except Exception as error:  # loading runs the user's code
        raise UnfitModelError(
            f"stable-baselines3 cannot load {path} ({gist(error)}); use the version that saved it."
        ) from error
    return policy


def is_policy(module: nn.Module) -> bool:
    homes = (kind.__module__ for kind in type(module).__mro__)
    return "stable_baselines3.common.policies" in homes


class Actor(nn.Module):
    """A policy's score for each action.

    Its critic gives a discounted sum of rewards, so that is a value only with a `value_range`.
    """

    def __init__(self, policy: Any, io_spec: IoSpec) -> None:
        super().__init__()
        _check_spaces(policy, io_spec)
        self.policy, self.original_name, self.training = policy, type(policy).__name__, False
        self.input_shape = [None, *policy.observation_space.shape]
        has_critic = hasattr(policy, "predict_values")
        self._ends = io_spec.get("value_range") if has_critic else None
        if has_critic and not self._ends:
            log.info(
                "The critic is left out; to serve it, give its ends as --value-range LOSS,WIN."
            )
        self._scale = _BRIGHTEST if _takes_images(policy) else 1
        if self._scale > 1:
            log.info("The policy takes images, so a plane's 1 is given as %d.", _BRIGHTEST)

    def io_spec_for(self, told: IoSpec) -> IoSpec:
        """The library puts an image's channels first, wherever the environment had them."""
        known = IoSpec(channels_last=False) if self._scale > 1 else IoSpec()
        return told | known | IoSpec(scores=told.get("scores") or "logits")

    def forward(self, planes: Tensor) -> tuple[Tensor, ...]:
        policy, observation = self.policy, planes * self._scale
        if hasattr(policy, "q_net"):
            return (policy.q_net(observation),)
        if hasattr(policy, "quantile_net"):
            return (policy.quantile_net(observation).mean(dim=1),)
        features = policy.extract_features(observation)
        for_actor = features if policy.share_features_extractor else features[0]
        scores = policy.action_net(policy.mlp_extractor.forward_actor(for_actor))
        if not self._ends:
            return (scores,)
        for_critic = features if policy.share_features_extractor else features[1]
        value = policy.value_net(policy.mlp_extractor.forward_critic(for_critic))
        return scores, value.clamp(*self._ends)


def _takes_images(policy: Any) -> bool:
    from stable_baselines3.common.preprocessing import is_image_space

    return bool(policy.normalize_images and is_image_space(policy.observation_space))


def _check_spaces(policy: Any, io_spec: IoSpec) -> None:
    observations, actions = policy.observation_space, type(policy.action_space).__name__
    wrap = "write a module that gives its scores for a board, and name that with --module"
    if actions != "Discrete":
        raise UnfitModelError(
            f"The policy's actions are a {actions}, not one for each cell; {wrap}."
        )
    if hasattr(policy, "lstm_actor"):
        raise UnfitModelError("The policy is recurrent, and a served model keeps no state.")
    if not observations.shape:
        kind = type(observations).__name__
        raise UnfitModelError(f"The policy's observation is a {kind}, not one array; {wrap}.")
    is_signed = hasattr(observations, "low") and observations.low.min() < 0
    if not is_signed and not words_of(io_spec.get("planes")):
        raise UnfitModelError(
            "The policy's observations are never negative, so they are not the signed board; name "
            "them, as with --planes own,other, or --planes numbered for 1 and 2 in one plane."
        )
