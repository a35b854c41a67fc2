"""How a test case names activities: `NAME` or `PIPELINE/NAME`, with `*` wildcards."""

from typing import NamedTuple

from factoryctl.model.selectors import wildcard


class ActivityKey(NamedTuple):
    pipeline: str | None  # None stands for the pipeline that the case starts
    activity: str

    @classmethod
    def parse(cls, text: str) -> "ActivityKey":
        pipeline, slash, activity = text.rpartition("/")
        return cls(pipeline.strip() if slash else None, activity.strip())

    def is_in(self, pipeline: str, is_started: bool) -> bool:
        """Whether it names activities of this pipeline. `is_started` says that the case starts it."""
        return is_started if self.pipeline is None else wildcard(self.pipeline)(pipeline)

    def names(self, activity: str) -> bool:
        return wildcard(self.activity)(activity)
