-- Whether the followed table's tickets get through.

-- The first finding that holds is shown. Notices name a case, never a cell, since readers may not see labels.
create view source_health (component, name, ok, state, reason, at) as
select 'source', i.settings #>> '{source, table}', finding.ok, finding.state, finding.reason, s.followed_at
from installation i
left join source_state s on true
cross join lateral (
    select (select sum(change) from running_count where contract_key = 0),
           (select count(*) from source_mark where bad_time_case is not null),
           (select format('The time of case %L cannot be read, so it was taken without one. Write times as ISO 8601.',
                          left(case_id, 40))
            from ticket where key = (select min(bad_time_case) from source_mark)),
           (select format('The label of case %L has a spelling that `labels` does not list, so it was passed over.',
                          left(case_id, 40))
            from ticket where key = (select min(odd_case) from source_mark))
    offset 0
) rows (cases, bad_times, bad_time, odd_label)
cross join lateral (
    select ok, state, reason
    from (values
        (1, s.problem is not null, false, 'unreadable', s.problem),
        (2, s.erasures_held > 0, false, 'erasure held', format(
            '`deleted_when` matches %s stored cases, which is unusually many, so they were not erased. If that is '
            'right, run `backscore forget --deleted-at-source`. If not, mend the table.',
            to_char(s.erasures_held, 'FM9,999,999,999')
        )),
        (3, coalesce(s.followed_at, s.created_at) < now() - interval '5 minutes', false, 'late',
            'The table was not followed for five minutes. ' || case
                when s.sweep_seconds > 10 and s.watermark is null
                    then 'It is too large to read whole each time: name an indexed column as `changed` in [source].'
                else 'See whether the scheduler runs, and whether a transaction keeps the table or a case locked.'
            end),
        (4, s.skipped_rows > coalesce(rows.cases, 0), false, 'mostly unusable', s.skipped),
        (5, 2 * rows.bad_times > rows.cases, false, 'mostly unusable', rows.bad_time),
        (6, s.followed_at is not null and not exists (select from source_mark), true, 'empty',
            'The table has shown no rows so far.'),
        (7, true, true, 'following', nullif(concat_ws(' ', s.skipped, rows.bad_time, rows.odd_label), ''))
    ) findings (rank, holds, ok, state, reason)
    where holds order by rank limit 1
) finding
where json_typeof(i.settings -> 'source') = 'object';
