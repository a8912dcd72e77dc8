"""Lets JupyterLab open the documents that the notebooks link to, which lie outside the folder that it serves."""

import os
import posixpath
import re
from typing import Any

from jupyter_server.services.contents.largefilemanager import AsyncLargeFileManager
from traitlets import default

# JupyterLab drops the "../" that would leave its folder, so a link to ../docs/a.md asks for docs/a.md.
SOURCE_FOLDERS = ("docs", "kernelkit", "operators", "plotting", "solvers")


class Contents(AsyncLargeFileManager):
    """Serves a file that the folder lacks from oplab's source, read-only."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.source = AsyncLargeFileManager(root_dir=os.environ["OPLAB_LAB_SOURCE"])

    @default("hide_globs")
    def _hide_tests(self) -> list[str]:
        hidden = list(AsyncLargeFileManager.hide_globs.default())
        in_checkout = os.path.isdir(os.path.join(self.root_dir, "internal", "tests", "testdata"))
        return hidden + ["internal", "doc.go"] if in_checkout else hidden

    def borrowed(self, path: str) -> bool:
        path = posixpath.normpath(path.strip("/"))
        inside = path.split("/")[0] in SOURCE_FOLDERS
        return inside and not self.exists(path) and os.path.isfile(os.path.join(self.source.root_dir, path))

    async def get(self, path: str, *args: Any, **options: Any) -> Any:
        if not self.borrowed(path):
            return await super().get(path, *args, **options)
        model = await self.source.get(path, *args, **options)
        model["writable"] = False
        if path.endswith(".md") and model["format"] == "text":
            model["content"] = re.sub(r"(\]\((?:\.\./)+)notebooks/", r"\1", model["content"])
        return model

    async def list_checkpoints(self, path: str) -> Any:
        # Even a look for checkpoints makes their folder.
        return [] if self.borrowed(path) else await super().list_checkpoints(path)
