"""Runs before the board's own files: loads the stand-ins, then leaves only the flash in sight."""

import os
import sys
import time

import _host
import clock
import machine  # noqa: F401
import vfs

for name in ("ticks_us", "ticks_ms", "sleep", "sleep_ms", "sleep_us"):
    setattr(time, name, getattr(clock, name))

# This build has library modules frozen in that boards lack.
sys.path.remove(".frozen")
for name in ("clock", "sensor", "power_on"):
    sys.modules.pop(name)
os.chdir(_host.FLASH)
vfs.umount("/")
vfs.mount(vfs.VfsPosix(_host.FLASH), "/")
os.chdir("/")
