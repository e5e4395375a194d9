"""The day on which generated advisories count as published. The rig sets it to its own."""

from datetime import UTC, datetime

day = datetime.now(UTC)
