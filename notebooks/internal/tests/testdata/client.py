"""A Jupyter client for the Go tests: one JSON request a line on stdin, one JSON answer a line on stdout."""

import json
import sys
import time
from typing import Any

import psutil
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import KernelManager

PATIENCE = 900  # seconds
HANG = 120  # for help and completion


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


def everywhere(client: BlockingKernelClient, cell: str) -> list[dict[str, Any]]:
    """Asks for help and for completion at each position of the cursor."""
    replies = []
    for cursor in range(len(cell) + 1):
        position = len(cell[:cursor].encode("utf-16-le")) // 2
        helped = client.inspect(cell, position, reply=True, timeout=HANG)["content"]
        completed = client.complete(cell, position, reply=True, timeout=HANG)["content"]
        replies.append({"help": helped, "completion": completed, "position": position})
    return replies


def answer(manager: KernelManager, client: BlockingKernelClient, request: dict[str, Any]) -> dict[str, Any]:
    if request["op"] == "restart":
        manager.restart_kernel()
        client.wait_for_ready(timeout=PATIENCE)
        return {}
    if request["op"] == "execute":
        start, used = time.monotonic(), processor_time(manager)
        cells = execute(manager, client, request["cells"], request["stop_at"])
        return {"cells": cells, "seconds": time.monotonic() - start, "cpu": processor_time(manager) - used}
    if request["op"] == "everywhere":
        return {"everywhere": everywhere(client, request["cells"][0])}
    ask = getattr(client, request["op"])  # complete or inspect, at the cursor ‸
    before, after = request["cells"][0].split("‸")
    return dict(ask(before + after, len(before), reply=True, timeout=HANG)["content"])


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
