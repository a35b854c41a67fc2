"""Event triggers, and which files a storage event trigger fires on."""

from dataclasses import dataclass

from factoryctl.model.pipeline import folded, mapping
from factoryctl.model.tree import Body

BLOB_TRIGGER = "BlobEventsTrigger"
EVENT_TRIGGERS = (BLOB_TRIGGER, "CustomEventsTrigger")


def listens_for_events(body: Body) -> bool:
    return body.get("type") in EVENT_TRIGGERS


def blob_subject(container: str, name: str) -> str:
    """Return the text that a trigger's `blobPathBeginsWith` and `blobPathEndsWith` are compared with."""
    return f"/{container}/blobs/{name}"


@dataclass(frozen=True)
class BlobFilter:
    scope: str  # the storage account's resource id
    begins: str
    ends: str
    ignores_empty: bool
    on_create: bool
    on_delete: bool

    @classmethod
    def of(cls, trigger: Body) -> "BlobFilter | None":
        """Return None unless it is a storage event trigger."""
        if trigger.get("type") != BLOB_TRIGGER:
            return None
        settings = mapping(trigger.get("typeProperties"))
        events = {folded(event) for event in settings.get("events") or ()}
        return cls(
            str(settings.get("scope") or ""),
            str(settings.get("blobPathBeginsWith") or ""),
            str(settings.get("blobPathEndsWith") or ""),
            str(settings.get("ignoreEmptyBlobs")).lower() != "false",
            "microsoft.storage.blobcreated" in events,
            "microsoft.storage.blobdeleted" in events,
        )

    def unmet(self, subject: str) -> str | None:
        """Return the path filter that excludes this file, ignoring letter case, or None."""
        if not subject.lower().startswith(self.begins.lower()):
            return "blobPathBeginsWith"
        return None if subject.lower().endswith(self.ends.lower()) else "blobPathEndsWith"

    def matches_exactly(self, subject: str) -> bool:
        return subject.startswith(self.begins) and subject.endswith(self.ends)
