-- Recording identity checks and a server's troubles.

-- name: pin_model
select backscore.pin_model(%(model)s, %(seen)s);

-- name: add_measurement
update backscore.model set observed = observed || jsonb_build_object('measured', %(measured)s::jsonb)
where key = %(model)s and not observed ? 'measured';

-- name: record_good
select backscore.record_good_check(%(lease)s, %(began_at)s, %(last_answer)s, %(model)s, %(seconds_per_byte)s);

-- name: pause_question
select backscore.pause_question(%(lease)s, %(contract)s, %(why)s);

-- name: record_trouble
select backscore.record_trouble(%(lease)s, %(trouble)s, %(why)s, %(model)s);

-- name: is_paused
select state = 'paused' from backscore.server where key = %(server)s;

-- name: void_some
select backscore.void_some(%(server)s);
