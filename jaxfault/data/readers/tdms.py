"""National Instruments TDMS files. Channels are named `group.channel`."""

from dataclasses import replace
from pathlib import Path

from jaxfault.data.readers.columns import Channel, Column, Values, table_columns
from jaxfault.data.readers.rates import step_clue
from jaxfault.errors import InputError


def read_tdms(path: Path) -> list[Column]:
    from nptdms import TdmsFile

    file = TdmsFile.read(path)
    if file.file_status.incomplete_final_segment:
        raise InputError("it was cut off in the middle of its data. Copy or export it again.")
    table: list[tuple[str, Values]] = []
    steps: dict[str, float] = {}
    for group in file.groups():
        for channel in group.channels():
            name = f"{group.name}.{channel.name}"
            table.append((name, channel[:]))
            # LabVIEW writes a step of 1 for data that has no timing.
            if (step := channel.properties.get("wf_increment", 1)) != 1:
                steps[name] = float(step)
    return [
        replace(column, clues=[*column.clues, step_clue("wf_increment", steps[column.name])])
        if isinstance(column, Channel) and column.name in steps
        else column
        for column in table_columns(table)
    ]
