"""Print as JSON what this Python has for the GPU check. It imports no framework, which would be slow."""

import json
import platform
import sys
from importlib import metadata, util
from pathlib import Path


def folders(package: str) -> list[Path]:
    spec = util.find_spec(package)
    return [Path(folder).absolute() for folder in spec.submodule_search_locations or []] if spec else []


def files(package: str, pattern: str) -> list[str]:
    return sorted(str(path) for folder in folders(package) for path in folder.glob(pattern))


def version(package: str) -> str:
    try:
        return metadata.version(package) if util.find_spec(package) else ""
    except metadata.PackageNotFoundError:
        return "of unknown version"


found = {
    "path": sys.executable,
    "version": platform.python_version(),
    "torch": version("torch"),
    "jax": version("jax"),
    "plugins": files("jax_plugins", "xla_cuda*/xla_cuda_plugin.so"),
    "libraries": files("nvidia", "*/lib"),
    "toolkits": files("nvidia", "cu*"),
}
print(json.dumps(found))
