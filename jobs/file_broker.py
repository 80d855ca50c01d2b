"""Kombu's file-system transport, mended: its reader can take a message that is half written."""

import json
import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem


class Channel(filesystem.Channel):
    # Kombu's own classes disagree on what the second parameter is called.
    def _put(self, queue: str, message: Any, /, **_: Any) -> None:  # type: ignore[override]
        # The reader takes names in order, and only those that end with the queue's.
        draft = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4()}")
        draft.write_text(json.dumps(message), encoding="utf-8")
        draft.rename(f"{draft}.{queue}.msg")


class Transport(filesystem.Transport):
    Channel = Channel
