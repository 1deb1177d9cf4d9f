import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from tooling.engines.engine import Engine

# On small inputs, code generation and adaptive query execution cost far more than they save.
SMALL_INPUT_SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=512m",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.hadoop.fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",  # Writes no checksum files.
    "spark.hadoop.mapreduce.fileoutputcommitter.marksuccessfuljobs": "false",
    "spark.sql.maxPlanStringLength": "100",
    "spark.sql.ui.explainMode": "simple",
}


@contextmanager
def start_spark(settings: Mapping[str, str] = SMALL_INPUT_SETTINGS) -> Iterator[Engine]:
    """Start an in-process session, which dbt reuses. Its time zone is not UTC, to expose code that assumes UTC."""
    # PySpark is large, so only `make test ENGINE=spark` installs it.
    from dbt.adapters.spark.session import Connection, SessionConnectionWrapper
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    with tempfile.TemporaryDirectory(prefix="hubsat-spark-") as data_directory:
        base_settings = {
            "spark.driver.memory": "4g",
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "OFF",
            "spark.local.dir": f"{data_directory}/local",
            "spark.sql.session.timeZone": "America/St_Johns",
            "spark.sql.warehouse.dir": f"{data_directory}/warehouse",
            "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
            "spark.driver.defaultJavaOptions": f"-Dderby.system.home={data_directory}",
        }
        with SparkSession.builder.config(map={**base_settings, **settings}).enableHiveSupport().getOrCreate():
            profile = {"type": "spark", "method": "session", "host": "127.0.0.1"}
            yield Engine("spark", profile, lambda: SessionConnectionWrapper(Connection()), None)
