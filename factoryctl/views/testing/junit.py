"""Test results as JUnit XML, which CI systems display."""

import re
from collections.abc import Sequence
from pathlib import Path

from factoryctl.runs.results import Result, Verdict
from factoryctl.views.formats.terminal import plain

_TAGS = {Verdict.FAILED: "failure", Verdict.ERROR: "error"}


def write_junit(path: Path, environment: str, results: Sequence[Result]) -> None:
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    totals = {
        "name": _text(f"factoryctl {environment}"),
        "tests": str(len(results)),
        **{f"{tag}s": str(sum(one.verdict is verdict for one in results)) for verdict, tag in _TAGS.items()},
        "time": f"{sum(result.seconds for result in results):.3f}",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals)
    for result in results:
        names = {"name": result.name, "classname": result.pipeline, "file": result.file}
        case = SubElement(suite, "testcase", {key: _text(value) for key, value in names.items()})
        case.set("time", f"{result.seconds:.3f}")
        if result.verdict in _TAGS:
            lines = [
                _text(line) for reason in (*result.reasons, result.remedy) for line in reason.splitlines()
            ]
            SubElement(case, _TAGS[result.verdict], message=lines[0]).text = "\n".join(lines)
        if result.run_id:
            SubElement(case, "system-out").text = "\n".join(
                map(_text, [f"Run {result.run_id}", *result.warnings])
            )
    indent(root)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(tostring(root, "utf-8", xml_declaration=True) + b"\n")


def write_unfinished(path: Path, environment: str, reasons: Sequence[str]) -> None:
    """Write a failing report, for when the command ended before any case had a result."""
    write_junit(path, environment, [Result("factoryctl test", "", "factoryctl", reasons=list(reasons))])


def _text(text: str) -> str:
    """Escape control characters, and replace U+FFFE and U+FFFF. XML can hold none of them."""
    return re.sub("[\ufffe\uffff]", "\ufffd", plain(text))
