"""Change a file's text, and keep its encoding and line ends."""

import re

from factoryctl.project.draft import with_endings_of
from factoryctl.project.files import BOM, SourceFile

_LINE_END = re.compile(r"\r\n?|\n")


class EditableText:
    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self._saved, self._encoding = file.decoded()
        self.text = _LINE_END.sub("\n", self._saved.removeprefix(BOM))

    def encoded(self, text: str) -> bytes:
        """The file's bytes if it held `text`, which has LF line ends."""
        saved = self._saved.removeprefix(BOM)
        endings = _LINE_END.findall(saved)
        if len(endings) == text.count("\n"):  # each line keeps its own
            text = "".join(line + end for line, end in zip(text.split("\n"), [*endings, ""], strict=True))
        else:
            text = text.replace("\n", "\r") if set(endings) == {"\r"} else with_endings_of(saved, text)
        return (BOM * self._saved.startswith(BOM) + text).encode(self._encoding)
