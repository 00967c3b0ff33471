def test_more_slots_than_postgres_has_connections_for_are_refused_and_nothing_changes(site, admin):
    site.apply()
    admin.execute(f"alter database {site.value('select current_database()')} connection limit 100")
    site.configure(ardana={"concurrency": 64})
    assert "is 64, and this Postgres has connections for 26" in site.refused("apply", "--yes")
    assert site.value("select count(*) from backscore.slot_in_use") == 2
    site.apply(ardana={"concurrency": 26})
    assert site.value("select count(*) from backscore.slot_in_use") == 26
