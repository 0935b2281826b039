"""Prometheus metrics. They are read from the ledger, so one exporter speaks for every worker."""

import logging
from collections.abc import Iterator

from prometheus_client import CollectorRegistry
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from lipline.db.database import Database
from lipline.db.errors import DatabaseError
from lipline.db.overview import overview

log = logging.getLogger(__name__)


def registry_for(database: Database) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_Ledger(database))
    return registry


class _Ledger(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            with self._database.read() as session:
                found = overview(session)
        except DatabaseError as error:
            log.warning("%s", error)
            found = None
        yield GaugeMetricFamily("lipline_database_up", "1 if the database answers.", found is not None)
        if found is None:
            return
        for name, meaning, label, counts in (
            ("files", "Files given, by state.", "state", found.files),
            ("jobs", "Jobs still to do, by state.", "state", found.jobs),
            ("failed_files", "Failed files, by error code.", "code", found.failures),
        ):
            family = GaugeMetricFamily(f"lipline_{name}", meaning, labels=[label])
            for key, count in counts.items():
                family.add_metric([key], count)
            yield family
        for name, meaning, value in (
            ("workers", "Live workers.", len(found.workers)),
            ("worker_processes", "Processes of live workers.", sum(w.processes for w in found.workers)),
            ("speed_ratio", "Seconds of recording analysed in a second, lately.", found.speed),
            ("backlog_seconds", "Recording still to analyse.", found.backlog_seconds),
        ):
            yield GaugeMetricFamily(f"lipline_{name}", meaning, value)
