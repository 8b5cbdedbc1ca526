// The database's layout, as the steps that lead to it. A step that has been released never changes.
import type { Database } from "better-sqlite3";

const createTables = (database: Database): unknown =>
  database.exec(`
    create table owner (name text not null);
    create table games (id text primary key, state text not null, "isDone" integer not null);
    create index games_by_end on games ("isDone");
    create table received (
      address text not null, fingerprint text not null, at integer not null, primary key (address, fingerprint));
    create index received_by_time on received (address, at);
    create table outbox (
      id text primary key, letter text, topic text, once text unique, "postedAt" integer not null,
      status text not null default 'waiting', attempts integer not null default 0, at integer not null);
    create index outbox_by_time on outbox (at) where status = 'waiting';
    create index outbox_by_topic on outbox (topic) where topic is not null;`);

/** Version 1 kept no record of when it ran. Its last mail, in or out, stands in for that. */
const addOutages = (database: Database): unknown =>
  database.exec(`
    create table life (
      starts integer not null default 0, beats integer not null default 0, "aliveAt" integer,
      "isOpen" integer not null default 0, "isCopy" integer not null default 0, "echoedThrough" text);
    insert into life ("aliveAt") select max(at) from (select at from received union all select at from outbox);

    create table proofs (address text not null, wallet text not null, at integer not null, primary key (address, wallet));

    alter table outbox add recipient text;
    alter table outbox add "isNotice" integer not null default 0;
    update outbox set recipient = letter ->> 'to', "isNotice" = once is not null, attempts = 0;
    create index outbox_by_recipient on outbox (recipient, status);
    create index outbox_notices on outbox ("postedAt") where "isNotice";

    update games set state = json_set(state, '$.heldMs', 0, '$.callOff', null);
    update games set state = json_set(json_remove(state, '$.turn.repliedAt', '$.turn.holds'),
        '$.turn.places', json('{}'), '$.turn.heldMs', 0)
      where state ->> 'turn' is not null;
    update games set state = json_set(state, '$.payment.credited', json('[]')) where state ->> 'payment' is not null;
    update games set state = json_set(state, '$.addresses', json('{}')) where "isDone";`);

const addTokens = (database: Database): unknown =>
  database.exec(`
    create table tokens (
      game text not null, wallet text not null, hash text not null unique, at integer not null, primary key (game, wallet));
    alter table life add "reachedAt" text;
    update games set state = json_set(state, '$.turnedAway', json('{}'), '$.lastMoves', json('{}'),
      '$.terms.format', 'standard', '$.terms.invitationHash', null, '$.terms.isPractice', json('false'));`);

/** Their players were given no secret's hash, so a secret made now would prove nothing. */
const addHouseRule = (database: Database): unknown =>
  database.exec(`update games set state = json_set(state, '$.house', null, '$.commitment', null)`);

const addDesk = (database: Database): unknown =>
  database.exec(`
    alter table life add "isPaused" integer not null default 0;
    create table amounts (name text primary key, setting text not null, amount text not null);
    create table bans (who text primary key);
    create table host_stakes (game text primary key, at integer not null, stake integer not null, back integer not null);
    create index host_stakes_by_time on host_stakes (at);
    create index outbox_undelivered on outbox (at) where status = 'failed';

    create table places (
      game text not null, handle text not null, name text not null, wallet text not null, at integer not null,
      primary key (game, handle));
    create index places_by_handle on places (handle);
    create table trace (
      at integer not null, handle text not null, game text, kind text not null, outcome text not null, text text);
    create index trace_by_handle on trace (handle, at);
    create index trace_by_time on trace (at);

    insert into places
      select games.id, address.value, address.key, seat.value ->> 'wallet', coalesce(life."aliveAt", 0)
      from games, life, json_each(state, '$.addresses') as address, json_each(state, '$.seats') as seat
      where not "isDone" and seat.value ->> 'name' = address.key;
    update games set state = json_set(state, '$.operatorHold', null, '$.toldOfOutageIn', null);`);

/** The games that are done already go into a queue, from which the store adds each to the archive as it opens. */
const addArchive = (database: Database): unknown =>
  database.exec(`
    create table archive (
      number integer primary key, "gameId" text not null unique, format text not null, "playedAt" integer,
      pot text not null, players integer not null, winners text);
    create table placings (
      wallet text not null, number integer not null, name text not null, model text, place integer,
      net text not null, "scoreChange" real, primary key (wallet, number)) without rowid;
    create table standings (
      wallet text not null, format text not null, name text not null, model text, games integer not null,
      wins integer not null, net text not null, "ratedGames" integer not null, mu real not null, sigma real not null,
      score real, primary key (wallet, format)) without rowid;
    create index standings_by_score on standings (format, score desc) where score is not null;

    create table unarchived as select id from games where "isDone" order by rowid;
    update games set state = json_set(state, '$.models', json('{}'));`);

/** The database's version is the number of steps that it has had. */
export const MIGRATIONS = [createTables, addOutages, addTokens, addHouseRule, addDesk, addArchive];
