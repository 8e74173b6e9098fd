"""How the text files that users supply are encoded."""

import math
from pathlib import Path

from ulastudy.common.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # among more, a few accents pass for Chinese


def encoding_of(path: Path) -> str:
    from charset_normalizer import from_path  # most jobs read no text

    # These files are too short, and too full of symbols, to be judged as prose: the first fit wins.
    matches = from_path(path, cp_isolation=_ENCODINGS, threshold=math.inf)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or (b"\0" in match.raw and match.encoding != "utf_16"):
        raise InputError(
            f"{path.name} is an Excel workbook or other binary file, or in a rare encoding; "
            'save it as UTF-8 text, which Excel calls "CSV UTF-8"'
        )
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding
