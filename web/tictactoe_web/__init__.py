"""The `<tic-tac-toe>` component and its page, as static files."""

from pathlib import Path

STATIC_FOLDER = Path(__file__).with_name("static")
"""Serve or copy this folder as it is. `tic-tac-toe.js` loads the rest."""

__all__ = ["STATIC_FOLDER"]
