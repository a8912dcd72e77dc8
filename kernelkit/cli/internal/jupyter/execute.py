"""Executes one notebook. Arguments: the kernel's name and title, the notebook, and where to save it."""

import os
import re
import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode
from nbformat.sign import NotebookNotary


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip()]


def save(notebook: NotebookNode, path: Path) -> None:
    """Writes atomically, without what differs from one machine or run to the next."""
    notebook.metadata.language_info = {"name": "go", "file_extension": ".go", "mimetype": "text/x-go"}
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        cell.metadata.pop("execution", None)
    path = path.resolve()
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        nbformat.write(notebook, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    # Every output was made here and now, so JupyterLab may show its scripts.
    NotebookNotary().sign(nbformat.read(path, as_version=4))


def explain(cell: NotebookNode) -> str:
    """Returns a failed cell's code, the end of what it printed, and its error."""
    lines = [f"  | {line}" for line in cell.source.splitlines()[:30]]
    for output in cell.outputs:
        if output.output_type == "stream":
            lines += output.text.splitlines()[-60:]
        elif output.output_type == "error":
            lines += output.traceback
    return re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(lines))


def failed_checks(cells: list[NotebookNode]) -> list[str]:
    """Lists the findings that do not hold. In a notebook they fail no cell, so that Run All goes on."""
    return [
        f"cell {number} failed a check: {output.data['text/plain']}"
        for number, cell in enumerate(cells, 1)
        for output in cell.outputs
        if output.get("data", {}).get("text/html", "").startswith('<div class="oplab-check oplab-check-failed')
    ]


def main(kernel: str, title: str, source: str, target: str) -> int:
    notebook = nbformat.read(source, as_version=4)
    notebook.metadata.kernelspec = {"name": kernel, "display_name": title, "language": "go"}
    cells = code_cells(notebook)
    for cell in cells:
        cell.outputs, cell.execution_count = [], None
    start = time.monotonic()
    started: list[NotebookNode] = []

    def announce(cell: NotebookNode, cell_index: int) -> None:
        started.append(cell)
        print(f"{source}: cell {len(started)} of {len(cells)}, at {time.monotonic() - start:.0f} s", file=sys.stderr)

    client = NotebookClient(
        notebook,
        kernel_name=kernel,
        extra_arguments=["-raw_error"],  # Compile errors as text, not HTML.
        resources={"metadata": {"path": str(Path(source).resolve().parent)}},
        timeout=None,
        startup_timeout=300,
        iopub_timeout=60,
        record_timing=False,
        coalesce_streams=True,
        on_cell_execute=announce,
    )
    faults: list[str] = []
    try:
        client.execute()
    except (AssertionError, KeyboardInterrupt):
        # On a signal nbclient stops the kernel, and then fails an assertion as it tries to again.
        print(f"{source}: stopped in cell {len(started)}, and not saved", file=sys.stderr)
        return 1
    except (CellExecutionError, DeadKernelError) as error:
        what = "failed" if isinstance(error, CellExecutionError) else "lost its kernel"
        faults.append(f"cell {len(started)} {what}:\n{explain(started[-1])}")
    faults = failed_checks(cells) + faults
    for fault in faults:
        print(f"{source}: {fault}", file=sys.stderr)
    if not faults or Path(target).resolve() != Path(source).resolve():
        save(notebook, Path(target))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
