"""The peers of the kinds that time a network. Each process imports only its own framework."""

from pathlib import Path

from harness import Settings, Workload, serve


def build(peer: str, settings: Settings, folder: Path) -> Workload:
    if peer.startswith("jax"):
        import jax_peer

        return jax_peer.work(peer, settings)
    import torch_peer

    return torch_peer.work(peer, settings)


if __name__ == "__main__":
    serve(build)
