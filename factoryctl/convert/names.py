"""Names for files and for environment variables, which are stricter than names in a factory."""

import re
import unicodedata
from collections.abc import Callable
from itertools import count

STUDIO_STEM_BYTES = 240  # as long as fits, since Studio wants the file's name to be the artifact's
_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f\ud800-\udfff]|^[. ]|[. ]$')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³])(?= *(?:\.|$))", re.IGNORECASE)


def file_stem(name: str, most_bytes: int = 120) -> str:
    """Return a file name that is safe on Windows, macOS and Linux. The artifact's name is inside the file."""
    stem = _UNSAFE.sub("_", name).encode()[:most_bytes].decode(errors="ignore") or "_"
    return f"_{stem}" if _DEVICE.match(stem) else stem


def folded(path: object) -> str:
    """Normalize a path, so that names which some file system treats as the same compare equal."""
    return unicodedata.normalize("NFKC", str(path)).casefold()


def variable_name(text: str) -> str:
    """`SqlDb accountKey` gives SQL_DB_ACCOUNT_KEY."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text)
    name = re.sub(r"[^A-Za-z0-9]+", "_", words).strip("_").upper()
    return name if name[:1].isalpha() else f"SECRET_{name}".rstrip("_")


def unused(name: str, is_taken: Callable[[str], bool]) -> str:
    candidates = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(candidate for candidate in candidates if not is_taken(candidate))
