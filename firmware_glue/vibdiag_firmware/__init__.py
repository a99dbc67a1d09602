"""The gateway: one program for a Raspberry Pi and for a MicroPython board."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vibdiag_firmware.gateway import Gateway


def start(
    settings: dict,
    model_path: "str | None" = None,
    folder: str = "vibdiag-data",
    version: "str | None" = None,
    notice: "str | None" = None,
) -> "Gateway":
    """Make this platform's gateway. `folder` holds its log; `status` shows `version` and `notice`.

    A model that cannot be used leaves the console running, and `model_error` says why.
    """
    from vibdiag_firmware.gateway import Gateway

    if sys.implementation.name == "micropython":
        from vibdiag_firmware.mcu import Platform
    else:
        from vibdiag_firmware.linux import Platform  # type: ignore[assignment]
    return Gateway(Platform(settings), settings, model_path, folder, version, notice)
