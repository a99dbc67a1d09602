"""National Instruments TDMS, with the file's own scaling applied."""

import logging
from pathlib import Path

import numpy as np
from nptdms import TdmsFile
from nptdms.log import log_manager

from vibdiag.data.notices import notice
from vibdiag.data.table import Options, Table, check_size, is_signal, round_rate

log_manager.set_level(logging.CRITICAL)  # it prints past our own messages


def read(path: Path, options: Options) -> list[Table]:
    tables = []
    with path.open("rb") as stream, TdmsFile.open(stream) as file:
        channels = [channel for group in file.groups() for channel in group.channels()]
        check_size(path, sum(8 * len(channel) for channel in channels))
        if file.file_status.incomplete_final_segment:
            notice(path, "it is cut short. What remains is read.")
        for channel in channels:
            name, values = channel.name, channel[:]
            if values.dtype.kind == "M":
                name, values = "time (s)", (values - values[:1]) / np.timedelta64(1, "s")
            interval = channel.properties.get("wf_increment")
            # LabVIEW writes 1 for a waveform that was never given an interval.
            rate = round_rate(1 / interval) if interval and interval != 1 else None
            if is_signal(values):
                tables.append(Table.of(name, values, rate, channel.group_name))
    return tables
