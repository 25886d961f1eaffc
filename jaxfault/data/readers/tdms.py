"""National Instruments TDMS files. A name that two groups use is written `group.channel`."""

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path

from jaxfault.common.errors import InputError
from jaxfault.data.readers.columns import Channel, Part, Table, Vector
from jaxfault.data.readers.options import ReadOptions
from jaxfault.data.readers.rates import step_clue
from jaxfault.data.readers.roles import table_columns


def read_tdms(path: Path, _: ReadOptions) -> list[Part]:
    from nptdms import TdmsFile
    from nptdms.log import log_manager

    log_manager.set_level(logging.ERROR)  # It would print its own warnings beside our message.
    with path.open("rb") as stream:
        file = TdmsFile.read(stream)
    if file.file_status.incomplete_final_segment:
        raise InputError("it was cut off in the middle of its data. Copy or export it again.")
    channels = [channel for group in file.groups() for channel in group.channels()]
    uses = Counter(channel.name for channel in channels)
    vectors = [Vector(f"{each.group_name}.{each.name}", each[:]) for each in channels]
    columns = table_columns(Table(vectors))
    for index, (channel, column) in enumerate(zip(channels, columns, strict=True)):
        # LabVIEW writes a step of 1 for data that has no timing.
        step = float(channel.properties.get("wf_increment", 1))
        if isinstance(column, Channel) and step != 1:
            column = replace(column, clues=[*column.clues, step_clue("wf_increment", step)])
        columns[index] = replace(column, name=channel.name) if uses[channel.name] == 1 else column
    return [Part(columns)]
