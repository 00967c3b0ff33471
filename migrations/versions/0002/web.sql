-- Who may use `backscore serve`, and what the labelling page remembers.

create table token (
    key integer primary key generated always as identity,
    name text not null,
    role text not null check (role in ('reader', 'app', 'labeller')),
    created_at timestamptz not null default now(),
    revoked_at timestamptz
);
create unique index on token (name) where revoked_at is null;

-- A secret that speaks for a token: the bearer token itself, a browser's session, or a sign-in link.
create table credential (
    id text primary key,  -- the secret's first part, which is random but gives no access
    sha256 bytea not null,
    token_key integer not null references token,
    kind text not null check (kind in ('bearer', 'session', 'link')),
    expires_at timestamptz
);

-- A drawn case that the page showed to one labeller. It is all that lets that person see or label the case.
create table handout (
    id bigint primary key generated always as identity,
    case_key bigint not null,
    label_set integer not null,
    labeller text not null,
    purpose text not null check (purpose in ('label', 'compare', 'settle')),
    -- Lapsed: it lay open so long that another labeller was given the case.
    state text not null default 'open' check (state in ('open', 'lapsed', 'answered', 'skipped')),
    changed_at timestamptz not null default clock_timestamp(),
    value text
);
create index on handout (case_key);
create index on handout (label_set, labeller, changed_at);
