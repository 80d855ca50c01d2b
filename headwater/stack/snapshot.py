"""A snapshot's API: `python -m headwater.stack.snapshot FOLDER` loads the backup, then serves."""

import os
import sys
from contextlib import closing
from pathlib import Path

from graph_schema.errors import HeadwaterError, Unavailable
from graph_schema.settings import StoreSettings, load_settings
from graph_schema.store.backup.restore import holds_data, restore_backup
from graph_schema.store.database import Database
from graph_schema.store.migrations import prepare_store
from headwater.stack.plan import module_command


def load(folder: Path) -> None:
    settings = load_settings(StoreSettings)
    prepare_store(settings)
    with closing(Database.connect(settings)) as database:
        # After a crash of the API, it is there already.
        if not holds_data(database):
            restore_backup(database, settings.keyring(), folder, actor=None)


if __name__ == "__main__":
    try:
        load(Path(sys.argv[1]))
    except HeadwaterError as error:
        print(error, file=sys.stderr)
        sys.exit(1 if isinstance(error, Unavailable) else os.EX_CONFIG)
    os.execv(sys.executable, module_command("api"))
