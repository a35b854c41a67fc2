"""Compare the files and tables after an offline run with what a test case expects."""

from collections import Counter
from collections.abc import Iterator

from factoryctl.model.comparisons import shown
from factoryctl.model.tree import Body, Json, canonical
from factoryctl.offline.given import CaseErrors, stored_at
from factoryctl.offline.state import World
from factoryctl.offline.verify import Miss
from factoryctl.runs.unmet import unmet
from factoryctl.secrets.redactor import Redactor

_MOST_ROWS_SHOWN = 3


def data_misses(expect: Body, world: World, errors: CaseErrors, redactor: Redactor) -> Iterator[Miss]:
    for group, read in (("files", _file), ("tables", _table)):
        for name, wanted in (expect.get(group) or {}).items():
            wanted = {"exists": True, **(wanted or {})}
            with errors.at("expect", group, name):
                subject = read(world, *stored_at(world.source, group, name), wanted)
                # If `exists` is not as expected, report only that.
                keys = ["exists"] if subject["exists"] != wanted["exists"] else list(wanted)
                plain = {key: wanted[key] for key in keys if key != "rows" or key not in subject}
                found = list(unmet(subject, plain, redactor))
                if "rows" in wanted and "rows" in subject:
                    sentences = _rows_misses(
                        subject["rows"], wanted["rows"] or [], group == "files", redactor
                    )
                    found += ((("rows",), sentence) for sentence in sentences)
                yield from (((group, name, *path), f"{name}: {sentence}", None) for path, sentence in found)


def _file(world: World, service: str, path: str, wanted: Body) -> Body:
    from factoryctl.offline.data.cases import file_rows, file_text, files_named

    workspace = world.workspace()
    if not (names := files_named(workspace, f"{service}/{path}")):
        return {"exists": False}
    subject: Body = {"exists": True}
    if wanted.keys() & {"rows", "count"}:
        rows = [row for name in names for row in file_rows(workspace, name)]
        subject |= {"rows": rows, "count": len(rows)}
    if "text" in wanted:
        # Line ends count only for a case that spells them out.
        text = "".join(file_text(workspace, name) for name in names)
        subject["text"] = text if "\\r" in canonical(wanted["text"]) else text.replace("\r\n", "\n")
    return subject


def _table(world: World, service: str, name: str, wanted: Body) -> Body:
    from factoryctl.offline.sql.cases import table_rows

    rows = table_rows(world.workspace(), service, name, world.clock.at(world.clock.now))
    return {"exists": False} if rows is None else {"exists": True, "rows": rows, "count": len(rows)}


def _rows_misses(found: list[Body], wanted: list[Body], is_file: bool, redactor: Redactor) -> Iterator[str]:
    """Compares the columns that some expected row names. A table's rows may come in any order."""
    fold = str if is_file else str.lower
    columns = {fold(column): column for row in wanted for column in row}
    known = {fold(column): column for row in found for column in row}
    if absent := [column for key, column in columns.items() if found and key not in known]:
        yield f"it has no column '{absent[0]}'. Its columns are: {', '.join(known.values())}."
        return

    def narrowed(row: Body) -> Body:
        cells = {fold(column): cell for column, cell in row.items()}
        return {column: _whole(cells.get(key)) for key, column in columns.items()} if columns else row

    rows = {canonical(row): row for row in map(narrowed, found + wanted)}
    got, expected = ([canonical(narrowed(row)) for row in side] for side in (found, wanted))
    sides = ("lacks", Counter(expected) - Counter(got)), ("should not have", Counter(got) - Counter(expected))
    for verb, keys in ((verb, list(extra.elements())) for verb, extra in sides if extra):
        more = f" and {len(keys) - _MOST_ROWS_SHOWN:,} more" if len(keys) > _MOST_ROWS_SHOWN else ""
        some = (shown(redactor.value(rows[key])) for key in keys[:_MOST_ROWS_SHOWN])
        yield f"it {verb} {', '.join(some)}{more}"
    if is_file and got != expected and not any(extra for _, extra in sides):
        yield "it has these rows, but in another order"


def _whole(cell: Json) -> Json:
    """Convert a whole float to an integer, so that 450.0 equals 450."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
