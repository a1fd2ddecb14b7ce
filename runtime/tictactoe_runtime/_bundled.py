"""The models that come with the package."""

from pathlib import Path


def bundled_models() -> dict[str, Path]:
    """Return each bundled model's file by its name, which is its game's, such as `8x8-k5`."""
    files = Path(__file__).with_name("models").glob("*.onnx")
    return dict(sorted((path.stem, path) for path in files))
