"""`teamgap check`."""

from typing import Annotated

from typer import Argument

from teamgap.api import check as checking
from teamgap.cli import terminal


def check(agent: Annotated[str, Argument(help="Such as openai:gpt-5.4,effort=low.")]) -> None:
    """Make one small call, and show what it says about the key, the model, the settings and the price."""
    terminal.show(checking.check(agent))
