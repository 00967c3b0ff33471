-- needs: labels/draws
-- Which case the labelling page shows to whom.

-- The page's drawn cases that are unlabelled, that nobody is looking at, and that this labeller has not skipped.
create function available_to(the_question integer, the_set integer, the_labeller text) returns setof open_drawn_case
language sql stable
begin atomic
    select d.* from open_drawn_case d
    where (d.question_key, d.purpose) = (the_question, 'page') and not exists (
        select from handout h
        where (h.case_key, h.label_set) = (d.case_key, the_set)
          and (h.state = 'open' and h.changed_at > now() - interval '15 minutes'
               or (h.state, h.labeller) = ('skipped', the_labeller))
    );
end;

-- Disagreements that the page may show. One about a case that was never drawn is not among them, as its text is not
-- for labellers to see.
create view drawn_conflict as
select c.* from label_conflict c where exists (select from drawn_case d where d.case_key = c.case_key);

-- Every tenth case is one that another person has answered, if there is any, to measure how often people agree.
create function case_to_compare(the_set integer, the_labeller text) returns bigint language sql
begin atomic
    select theirs.case_key from handout theirs
    where (select count(*) % 10 = 9 from handout where (label_set, labeller) = (the_set, the_labeller))
      and (theirs.label_set, theirs.purpose, theirs.state) = (the_set, 'label', 'answered')
      and not exists (
          select from handout other
          where (other.case_key, other.label_set) = (theirs.case_key, the_set)
            and (other.labeller = the_labeller or (other.id <> theirs.id and other.state <> 'skipped'))
      )
    order by random() limit 1;
end;

-- The handout that a labeller has open, or else a new one: a conflict if they are settling, or a case to label.
-- Null when there is none to give.
create function hand_out(the_question integer, the_set integer, the_labeller text, settling boolean) returns bigint
language plpgsql set search_path = backscore, pg_temp as $$
declare
    given bigint;
    chosen bigint;
    why text := case when settling then 'settle' else 'compare' end;
begin
    perform pg_advisory_xact_lock(hashtext('backscore.handout'), the_set), lock_erasure(shared => true);
    delete from handout h
    where (h.label_set, h.labeller, h.purpose, h.state) = (the_set, the_labeller, 'settle', 'open') and settling
      and not exists (select from drawn_conflict c where (c.label_set, c.case_key) = (the_set, h.case_key));
    update handout set changed_at = clock_timestamp()
    where (label_set, labeller, state) = (the_set, the_labeller, 'open') and (purpose = 'settle') = settling
    returning id into given;
    if found then
        return given;
    end if;

    if settling then
        select min(c.case_key) into chosen from drawn_conflict c
        where c.label_set = the_set and not exists (
            select from handout h
            where (h.case_key, h.label_set, h.purpose) = (c.case_key, the_set, 'settle')
              and h.changed_at > now() - interval '15 minutes'
              and (h.state = 'open' or (h.state, h.labeller) = ('skipped', the_labeller))
        );
    else
        chosen := case_to_compare(the_set, the_labeller);
    end if;
    if chosen is null and not settling then
        why := 'label';
        select d.case_key into chosen from available_to(the_question, the_set, the_labeller) d
        order by d.draw_key, d.position limit 1;
    end if;

    update handout set state = 'lapsed' where (case_key, label_set, purpose, state) = (chosen, the_set, why, 'open');
    insert into handout (case_key, label_set, labeller, purpose)
    select key, the_set, the_labeller, why from ticket where key = chosen
    returning id into given;
    return given;
end $$;
