"""Features' names, on the host. The runtime reads them in its extractor, where a board's heap is tight."""


def split_name(name: str) -> tuple[str, int]:
    """A feature's kind and channel: `rms@1` is ("rms", 1), and plain `rms` is the only channel's."""
    kind, _, channel = name.partition("@")
    return kind, int(channel or 0)
