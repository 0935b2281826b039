"""The two things about a Matroska file's layout that FFmpeg does not tell."""

import io
from typing import BinaryIO

_SEGMENT = bytes.fromhex("18538067")
_CLUSTER = bytes.fromhex("1f43b675")
_STEP_BYTES = 1 << 16


def is_cut_off(file: BinaryIO) -> bool:
    """Tell whether the file is shorter than its header says."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    length = file.read(256).partition(_SEGMENT)[2]
    if not length:
        return False
    width = 9 - length[0].bit_length()  # The number's leading zeros count its bytes.
    unknown = (1 << 7 * width) - 1
    return size < int.from_bytes(length[:width]) & unknown < unknown


def cluster_start(file: BinaryIO, position: int) -> int:
    """Return where the cluster that holds a packet begins. Reading can begin nowhere else."""
    for end in range(position, 0, -_STEP_BYTES):
        start = file.seek(max(end - _STEP_BYTES, 0))
        if (found := file.read(end - start + len(_CLUSTER) - 1).rfind(_CLUSTER)) >= 0:
            return start + found
    return 0
