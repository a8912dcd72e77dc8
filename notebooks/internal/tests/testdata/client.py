"""A Jupyter client for the Go tests: one JSON request a line on stdin, one JSON answer a line on stdout."""

import json
import sys
import time
from typing import Any

import psutil
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import KernelManager

PATIENCE = 900  # seconds


def processor_time(manager: KernelManager) -> float:
    """Counts the kernel and the children that it has waited for: tools and cells."""
    provisioner: Any = manager.provisioner
    times = psutil.Process(provisioner.pid).cpu_times()
    return float(times.user + times.system + times.children_user + times.children_system)


def execute(manager: KernelManager, client: BlockingKernelClient, cells: list[str], stop_at: str) -> list[Any]:
    """Queues all cells at once, as Run All does, and presses Stop when one prints stop_at."""
    results: dict[str, dict[str, Any]] = {client.execute(cell): {"text": "", "data": []} for cell in cells}
    busy = set(results)
    while busy:
        message = client.get_iopub_msg(timeout=PATIENCE)
        parent, content = message["parent_header"].get("msg_id"), message["content"]
        if parent not in results:
            continue
        result = results[parent]
        result["text"] += content.get("text", "") + "\n".join(content.get("traceback", []))
        if "data" in content:
            result["data"].append(content["data"])
        if content.get("execution_state") == "idle":
            busy.discard(parent)
        if stop_at and stop_at in result["text"]:
            manager.interrupt_kernel()
            stop_at = ""
    while any("status" not in result for result in results.values()):
        reply = client.get_shell_msg(timeout=PATIENCE)
        results.get(reply["parent_header"]["msg_id"], {})["status"] = reply["content"]["status"]
    return list(results.values())


def answer(manager: KernelManager, client: BlockingKernelClient, request: dict[str, Any]) -> dict[str, Any]:
    if request["op"] == "restart":
        manager.restart_kernel()
        client.wait_for_ready(timeout=PATIENCE)
        return {}
    if request["op"] == "execute":
        start, used = time.monotonic(), processor_time(manager)
        cells = execute(manager, client, request["cells"], request["stop_at"])
        return {"cells": cells, "seconds": time.monotonic() - start, "cpu": processor_time(manager) - used}
    ask = getattr(client, request["op"])  # complete or inspect, at the cursor ‸
    before, after = request["cells"][0].split("‸")
    return dict(ask(before + after, len(before), reply=True, timeout=PATIENCE)["content"])


def main() -> None:
    manager = KernelManager(kernel_name="oplab")
    manager.start_kernel(stdout=sys.stderr, extra_arguments=["-raw_error"])
    client = manager.blocking_client()
    try:
        client.start_channels()
        client.wait_for_ready(timeout=PATIENCE)
        for line in sys.stdin:
            print(json.dumps(answer(manager, client, json.loads(line))), flush=True)
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


if __name__ == "__main__":
    main()
