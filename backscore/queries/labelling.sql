-- The labelling page: handing cases out, taking answers, and how far the labels have come.

-- name: hand_out
select backscore.hand_out(%(question_key)s, %(label_set)s, %(labeller)s, %(settling)s);

-- name: handout
select h.id, t.key, t.case_id, t.first_revision,
       (select said from backscore.label_conflict c
        where h.purpose = 'settle' and (c.label_set, c.case_key) = (h.label_set, h.case_key)) as said,
       exists (
           select from backscore.opened where (question_key, id_hash) = (%(question_key)s, backscore.id_hash(t.case_id))
       ) as opened
from backscore.handout h join backscore.ticket t on t.key = h.case_key
where h.id = %(id)s;

-- name: last_done
select h.id, t.case_id, h.value
from backscore.handout h join backscore.ticket t on t.key = h.case_key
where (h.label_set, h.labeller) = (%(label_set)s, %(labeller)s) and h.state in ('answered', 'skipped')
  and (h.purpose = 'settle') = %(settling)s
order by h.changed_at desc limit 1;

-- name: own_handout
select h.id, h.purpose, h.state, t.case_id
from backscore.ticket t join backscore.handout h on h.case_key = t.key
where (h.id, h.label_set, h.labeller) = (%(id)s, %(label_set)s, %(labeller)s)
for key share of t;

-- name: set_state
update backscore.handout set state = %(state)s, value = %(value)s, changed_at = clock_timestamp() where id = %(id)s;

-- name: record
select backscore.record_label(%(case_id)s, %(question)s, %(value)s, null, %(labeller)s, 'page', %(settles)s);

-- name: undo
select backscore.undo_label(%(case_id)s, %(question)s, %(labeller)s);

-- name: hand_back
delete from backscore.handout
where (label_set, labeller, state) = (%(label_set)s, %(labeller)s, 'open') and (purpose = 'settle') = %(settling)s;

-- name: count_available
select count(*) from backscore.available_to(%(question_key)s, %(label_set)s, %(labeller)s);

-- name: round
select (select count(*) from backscore.handout
        where (label_set, state) = (%(label_set)s, 'answered') and changed_at > coalesce(last.started_at, '-infinity'))
           as answered,
       coalesce(last.labelled, 0) as fitted_on
from (select) one
left join (select * from backscore.refit where contract_key = %(contract)s order by id desc limit 1) last on true;

-- name: counts
select answers.yours, answers.everyones, p.cases as tickets, p.map_id,
       coalesce((select synthetic from backscore.maps where map_id = p.map_id), false) as synthetic,
       (select count(*) from backscore.drawn_conflict where label_set = %(label_set)s) as conflicts,
       not exists (select from backscore.live_process where role = 'scoring')
           and not backscore.lane_is_empty(%(question_key)s, 'labelled') as scoring_has_stopped
from backscore.progress p, (
    select count(*) filter (where labeller = %(labeller)s) as yours, count(*) as everyones
    from backscore.handout where (label_set, state) = (%(label_set)s, 'answered')
) answers
where p.question = %(question)s;

-- name: earlier_levels
-- What earlier fits made of the share of positives: one for each growth of the labels by half, and the last five.
with shown as (
    select distinct on (step) labels, m.key
    from backscore.map m, cast(m.document ->> 'fit_count' as integer) labels, floor(log(1.5, labels + 1)) step
    where m.contract_key = %(contract)s and labels < %(labels)s and json_typeof(m.counts -> 'level') = 'object'
    order by step desc, labels, m.key desc limit 5
)
select labels, level.rate, level.low, level.high
from shown
join backscore.map m using (key)
cross join json_to_record(m.counts -> 'level') level (rate float8, low float8, high float8)
order by labels;
