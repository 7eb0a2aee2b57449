"""`teamgap view`."""

import webbrowser
from contextlib import suppress
from typing import Annotated

from typer import Option

from teamgap.cli import options as o


def view(
    folder: o.RunFolder,
    port: Annotated[int, Option(help="By default, any free one.", show_default=False)] = 0,
    open_: Annotated[bool, Option("--open", help="Open it in the browser.")] = False,
) -> None:
    """Browse a run's episodes on loopback, also while it is going. Ctrl-C ends it."""
    from teamgap.viewer.server import Viewer

    with Viewer(folder, port) as viewer, suppress(KeyboardInterrupt):
        print(viewer.url, flush=True)
        if open_:
            webbrowser.open(viewer.url)
        viewer.serve_forever()
