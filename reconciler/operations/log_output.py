"""The log of `tick`, of the daemon and of the server."""

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path

from reconciler.runtime.clock import stamp
from reconciler.secrets import host_masker
from reconciler.text import visible, visible_lines

LOG_BYTES = 5 * 2**20
OLD_LOGS = 3


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        mask = host_masker(os.environ)
        level = "warning: " if record.levelno >= logging.WARNING else ""
        when = stamp(datetime.fromtimestamp(record.created, UTC))
        line = f"{when} {level}{visible(mask(record.getMessage()))}"
        if record.exc_info:
            return f"{line}\n{visible_lines(mask(self.formatException(record.exc_info)))}"
        return line


@contextmanager
def logging_to(file: Path | None, level: int = logging.INFO, also: Sequence[str] = ()) -> Iterator[None]:
    """With no file, to standard error. `also` names the loggers of libraries whose warnings are wanted."""
    handler: logging.Handler = logging.StreamHandler(sys.stderr)
    if file:
        handler = RotatingFileHandler(file, maxBytes=LOG_BYTES, backupCount=OLD_LOGS, encoding="utf-8")
    handler.setFormatter(_Lines())
    logging.getLogger("reconciler").setLevel(level)
    loggers = [logging.getLogger(name) for name in ("reconciler", *also)]
    for logger in loggers:
        logger.addHandler(handler)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
        handler.close()
