"""The Copy activity."""

from pathlib import Path

from factoryctl.expressions.dotnet.date_formats import write_utc
from factoryctl.model.diagnostics import counted
from factoryctl.model.tree import Body
from factoryctl.offline.call import Call, Dataset
from factoryctl.offline.data import tables
from factoryctl.offline.data.failures import translated
from factoryctl.offline.data.formats import has_format
from factoryctl.offline.data.mapping import Mapping
from factoryctl.offline.data.rows import no_rows
from factoryctl.offline.data.settings import Settings
from factoryctl.offline.data.sinks import MERGE, FileSink, as_rows
from factoryctl.offline.data.sources import FileSource, Source, TableSource, additional_columns, open_source
from factoryctl.offline.data.store import Store
from factoryctl.offline.errors import ActivityFailed, NeedsMock

SECONDS = 1  # so that what follows a copy is later than the files that it wrote

# These set how the data is transferred, what is logged, or which file attributes are kept.
_WITHOUT_EFFECT = (
    *("parallelCopies", "dataIntegrationUnits", "cloudDataMovementUnits", "enableStaging", "stagingSettings"),
    *("logSettings", "logStorageSettings", "redirectIncompatibleRowSettings"),
    *("validateDataConsistency", "preserve", "preserveRules"),
)
_SETTINGS = ("source", "sink", "translator", "enableSkipIncompatibleRow", "skipErrorFile")


def copy(call: Call, store: Store) -> Body:
    settings = Settings(call.settings, "", (*_SETTINGS, *_WITHOUT_EFFECT))
    if len(call.inputs) != 1 or len(call.outputs) != 1:
        raise NeedsMock("The Copy does not name one dataset in inputs, and one in outputs.")
    origin, target = call.dataset(call.inputs[0]), call.dataset(call.outputs[0])
    if not (has_format(target) or tables.is_table(target)):
        raise NeedsMock(f"The sink is a dataset of the type {target.type}, which is not written offline.")
    if (origin.type == "Binary") != (target.type == "Binary"):
        raise ActivityFailed("A Binary dataset can be copied only to or from another Binary dataset.")
    if origin.type == "Binary" and call.rows is not None:
        raise NeedsMock("A Binary source has no rows to mock.")
    mapping = Mapping(settings, additional_columns(call))
    sink = FileSink(call, store, target) if has_format(target) else None
    source = open_source(call, store, origin)

    counts: Body = {}
    if isinstance(source, FileSource):
        counts |= {"dataRead": _size([file.path for file in source.files]), "filesRead": len(source.files)}
    try:
        with translated():
            if sink:
                counts |= _to_files(call, source, mapping, sink)
            else:
                counts |= _to_table(call, store, source, mapping, target)
    except ActivityFailed as failure:
        if settings.flag("enableSkipIncompatibleRow") or settings.get("skipErrorFile"):
            skipping = "Skipping rows or files (enableSkipIncompatibleRow, skipErrorFile) is not implemented."
            raise NeedsMock(f"{failure.message} {skipping}") from None
        raise
    if settings.flag("enableSkipIncompatibleRow") and "rowsCopied" in counts:
        counts["rowsSkipped"] = 0
    call.seconds = SECONDS
    return _output(call, counts, origin, target)


def _to_files(call: Call, source: Source, mapping: Mapping, sink: FileSink) -> Body:
    count = 0
    if not isinstance(source, FileSource):
        table = source.whole_table if isinstance(source, TableSource) else ""
        count = sink.write(source.read(mapping), mapping, sink.generated_name(table), prefix_counts=True)
    elif sink.behavior == MERGE and source.files:
        count = sink.write(source.read(mapping), mapping, sink.generated_name())
    else:
        for file in source.dataset.unpacked(source.files):
            if sink.dataset.format:
                count += sink.write(source.read(mapping, [file]), mapping, sink.name_for(file))
            else:
                sink.copy(file, sink.name_for(file))
    written = sink.finish()
    counts: Body = {"dataWritten": _size(written), "filesWritten": len(written)}
    if isinstance(source, FileSource) and source.settings.flag("deleteFilesAfterCompletion"):
        if not {file.path for file in source.files}.isdisjoint(written):
            raise NeedsMock("The copy moves a file onto itself.")
        source.dataset.location.remove(source.files)
    where = sink.store.label(written[0]) if len(written) == 1 else sink.dataset.location.label
    if not sink.dataset.format:
        call.note = f"{counted(len(written), 'file')} to {where}"
        return counts
    call.note = f"{counted(count, 'row')} to {where}"
    return counts | {"rowsRead": count, "rowsCopied": count}


def _to_table(call: Call, store: Store, source: Source, mapping: Mapping, target: Dataset) -> Body:
    rows = as_rows(source.read(mapping), mapping, store)
    existing = tables.columns(call, target)
    if existing is None and not rows.columns:
        raise NeedsMock(f"The source is empty and has no columns, and {tables.label(target)} does not exist.")
    # The types that the mapping names for the sink matter only to a table that is still to be created.
    rows = mapping.typed(mapping.flattened(rows), sink_types=existing is None)
    count = tables.write(call, target, rows if rows.columns else no_rows(existing or {}))
    call.note = f"{counted(count, 'row')} to {tables.label(target)}"
    return {"rowsRead": count, "rowsCopied": count}


def _size(paths: list[Path]) -> int:
    return sum(path.stat().st_size for path in paths)


def _output(call: Call, counts: Body, origin: Dataset, target: Dataset) -> Body:
    size = counts.get("dataRead") or counts.get("dataWritten") or 0
    usage = {"usedDataIntegrationUnits": 4, "usedParallelCopies": 1}
    details = {
        "source": {"type": origin.service.type},
        "sink": {"type": target.service.type},
        "status": "Succeeded",
        "start": write_utc(call.now),
        "duration": SECONDS,
    }
    return {
        "dataRead": size,
        "dataWritten": size,
        **counts,
        "copyDuration": SECONDS,
        "throughput": round(size / 1024 / SECONDS, 3),
        "errors": [],
        **usage,
        "executionDetails": [details | usage],
    }
