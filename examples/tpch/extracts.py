"""Lands daily extracts of TPC-H in tpch.duckdb: python extracts.py [days] [scale]. Each is a full copy."""

import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb

# What each table looks like on a day, which counts from 0.
EXTRACTS = {
    "nation": "select * from nation",
    # Some customers move to another nation, and more of them see their balance change.
    "customer": """
        select * replace (
            if(c_custkey % 50 < $day, (c_nationkey + 7) % 25, c_nationkey) as c_nationkey,
            c_acctbal + if(c_custkey % 10 < $day, 100, 0) as c_acctbal
        )
        from customer
    """,
    # New orders arrive, a few are cancelled, and a few are moved to another customer.
    "orders": """
        select * replace (if(o_orderkey % 97 < $day, 1 + o_custkey // 2, o_custkey) as o_custkey)
        from orders
        where o_orderkey % 11 <= 8 + $day and o_orderkey % 101 >= $day
    """,
    "lineitem": """
        select * replace (l_discount + if(l_orderkey % 23 < $day, 0.01, 0) as l_discount)
        from lineitem
        where l_orderkey % 11 <= 8 + $day and l_orderkey % 101 >= $day
    """,
    "part": """
        select * replace (
            if(p_partkey % 20 < $day, upper(p_name), p_name) as p_name,
            p_retailprice + if(p_partkey % 30 < $day, 1, 0) as p_retailprice
        )
        from part
    """,
    "supplier": "select * replace (s_acctbal + if(s_suppkey % 5 < $day, 50, 0) as s_acctbal) from supplier",
}


def main(days: str = "3", scale: str = "0.01") -> None:
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(Path(__file__).with_name("tpch.duckdb")) as warehouse:
        generator = Path(sys.executable).with_name("tpchgen-cli")
        subprocess.run([generator, "parquet", "-s", scale, "--output-dir", folder], check=True)
        warehouse.execute("create schema if not exists raw")
        for table, extract in EXTRACTS.items():
            warehouse.read_parquet(f"{folder}/{table}.parquet").to_view(table)
            copies = [
                f"select *, date '2024-01-01' + {day} as extracted_on from ({extract.replace('$day', str(day))})"
                for day in range(int(days))
            ]
            warehouse.execute(f"create or replace table raw.{table} as {' union all '.join(copies)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
