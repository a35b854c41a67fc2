"""Resource Manager's token buckets: one each for reads, writes and deletes, per subscription."""

import math
from dataclasses import dataclass, field

from factoryctl.emulator.messages import Refusal, Response
from factoryctl.emulator.settings import Settings


@dataclass
class Bucket:
    tokens: float
    filled: float
    retry_at: dict[str, float] = field(default_factory=dict)  # by request


class Limits:
    def __init__(self) -> None:
        self._buckets: dict[tuple[str, str], Bucket] = {}

    def take_token(
        self, settings: Settings, subscription: str, budget: str, request: str, now: float
    ) -> tuple[dict[str, str], Response | None]:
        """The headers for a request's reply, and the 429 that answers it if it is over the limit."""
        size, refill = getattr(settings, f"{budget}_bucket"), getattr(settings, f"{budget}_refill")
        bucket = self._buckets.setdefault((subscription.lower(), budget), Bucket(size, now))
        bucket.tokens = min(size, bucket.tokens + max(0, now - bucket.filled) * refill)
        bucket.filled = now
        # A retry that comes before its Retry-After is refused, whatever the bucket holds.
        wait = max(bucket.retry_at.pop(request, now) - now, (1 - bucket.tokens) / refill)
        if wait <= 0:
            bucket.tokens -= 1
        headers = {f"x-ms-ratelimit-remaining-subscription-{budget}s": str(int(bucket.tokens))}
        if wait <= 0:
            return headers, None
        bucket.retry_at[request] = now + math.ceil(wait)
        message = f"Too many {budget} requests for subscription '{subscription}'."
        refusal = Refusal(429, "SubscriptionRequestsThrottled", message)
        return headers, refusal.response({"Retry-After": str(math.ceil(wait))})
