"""Searching every table for what an erasure should have removed."""

_TABLES = "select oid::regclass::text from pg_class where relnamespace = 'backscore'::regnamespace and relkind = 'r'"
_TABLES_ABOUT_CASES = f"{_TABLES} and oid in (select attrelid from pg_attribute where attname = 'case_key')"


def tables_about_cases(site):
    return [table for (table,) in site.sql(_TABLES_ABOUT_CASES)]


def tables_with(site, *texts):
    """The tables in which any column holds one of these words, as text or as bytes."""
    pattern = "|".join(f"{text}|{text.encode().hex()}" for text in texts)
    return [
        table
        for (table,) in site.sql(_TABLES)
        if site.sql(f"select from {table} r where r::text ~ %s limit 1", pattern)
    ]


def tables_with_orphans(site):
    """The tables with a row about a case that is gone."""
    return [
        table
        for table in tables_about_cases(site)
        if site.sql(
            f"""
            select from {table} r
            where case_key is not null and not exists (select from backscore.ticket t where t.key = r.case_key)
            """
        )
    ]
