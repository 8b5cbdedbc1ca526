"""A referee in Python, on eth-account and httpx. Two players enter, and the longer name wins.

    python referee.py <game id> < joins.jsonl

Each line of its input is a JOIN: {"handle": ..., "wallet": ..., "signature": ...}. It reads ISLAND_ORACLE_URL,
ISLAND_CHAIN_ID, ISLAND_ESCROW and ISLAND_REFEREE_KEY. It keeps its seats in memory, and takes only a key's Join proof.
"""

import hashlib
import json
import os
import sys
import time
from collections.abc import Iterable
from typing import Any

import httpx
from eth_account import Account
from eth_account.messages import SignableMessage, encode_typed_data

Json = dict[str, Any]

SEATS = 2
BUY_IN = 1_000_000
TRIES = 15

STRUCTS = {
    "Open": "uint256 gameId,uint256 buyIn",
    "Announcement": "uint256 gameId,uint32 revision,string title,string description,string rulesUrl,string joinUrl,"
    "uint32 seatsTaken,uint32 seatsFree,uint32 deadline,string deadlineLabel,string transcriptUrl",
    "Roster": "uint256 gameId,uint32 revision,Seat[] seats",
    "Result": "uint256 gameId,uint32 revision,string rules,Seat[] seats,string[] winners,Ballot[] ballots,"
    "bytes32 transcriptHash,string transcriptUri",
    "Cancel": "uint256 gameId,string reason",
    "Join": "uint256 gameId,string handle",
    "Seat": "string name,string kind,address wallet",
    "Ballot": "string stage,string voter,string target",
}


def types_of(kind: str) -> Json:
    """The message's struct and those inside it. eth-account refuses any that is not used."""
    used = [name for name in STRUCTS if name == kind or f"{name}[]" in STRUCTS[kind]]
    return {name: [field_of(text) for text in STRUCTS[name].split(",")] for name in used}


def field_of(text: str) -> Json:
    kind, name = text.split()
    return {"name": name, "type": kind}


class Referee:
    """The referee's side of one game."""

    def __init__(self, game_id: int) -> None:
        self.game_id = game_id
        self.account = Account.from_key(os.environ["ISLAND_REFEREE_KEY"])
        # A quiet event stream has a heartbeat every 15 seconds.
        self.http = httpx.Client(base_url=os.environ["ISLAND_ORACLE_URL"], timeout=40)
        self.domain = {
            "name": "IslandEscrow",
            "version": "1",
            "chainId": int(os.environ["ISLAND_CHAIN_ID"]),
            "verifyingContract": os.environ["ISLAND_ESCROW"],
        }

    def signable(self, kind: str, fields: Json) -> SignableMessage:
        return encode_typed_data(self.domain, types_of(kind), {"gameId": self.game_id, **fields})

    def request(self, method: str, path: str, **options: Any) -> Json:
        """Every request is safe to repeat, so a busy oracle is waited for."""
        for _ in range(TRIES):
            response = self.http.request(method, path, **options)
            if response.status_code not in (429, 503):
                break
            time.sleep(int(response.headers.get("retry-after", 1)))
        if response.is_error:
            raise RuntimeError(response.json()["detail"])
        return response.json()

    def send(self, kind: str, **fields: Any) -> Json:
        """Signs and posts a message, and returns the game."""
        signature = self.account.sign_message(self.signable(kind, fields)).signature.to_0x_hex()
        path = "/v1/games" if kind == "Open" else f"/v1/games/{self.game_id}/{kind.lower()}"
        # A JSON number is exact only below 2^53, so an id travels as text.
        message = {"gameId": str(self.game_id), **fields}
        return self.request("POST", path, json={"message": message, "signature": signature})

    def wait_while(self, *statuses: str) -> Json:
        """Returns the game once it has another status. It looks again at each event, the stream's first included."""
        with self.http.stream("GET", "/v1/events", params={"gameId": self.game_id}) as events:
            for line in events.raise_for_status().iter_lines():
                if line.startswith("data:"):
                    game = self.request("GET", f"/v1/games/{self.game_id}")
                    if game["status"] not in statuses:
                        return game
        raise RuntimeError("The oracle has closed its event stream.")

    def refusal_of(self, join: Json) -> str | None:
        """Why this JOIN gets no seat, if it does not."""
        proof = self.signable("Join", {"handle": join["handle"]})
        try:
            signer = Account.recover_message(proof, signature=join["signature"])
        except Exception:  # noqa: BLE001 - eth-account has no one class for a signature that it cannot read
            return "That is not a signature."
        if signer.lower() != join["wallet"].lower():
            return "That wallet did not sign this handle."
        verdict = self.request("GET", f"/v1/deposits/{signer}", params={"gameId": self.game_id})
        return None if verdict["ok"] else verdict["detail"]


def fill_table(referee: Referee, joins: Iterable[Json]) -> list[Json]:
    seats: list[Json] = []
    for join in joins:
        seat = {"name": join["handle"], "kind": "player", "wallet": join["wallet"].lower()}
        is_seated = any(seat["wallet"] == one["wallet"] or seat["name"].lower() == one["name"].lower() for one in seats)
        refusal = referee.refusal_of(join) or (is_seated and "That wallet or that name has a seat.")
        print(f"{join['handle']!r}: {refusal or 'seated'}", flush=True)
        if not refusal:
            seats.append(seat)
        if len(seats) == SEATS:
            break
    return seats


def play(referee: Referee, joins: Iterable[Json]) -> None:
    referee.send("Open", buyIn=BUY_IN)
    referee.wait_while("opening")
    referee.send(
        "Announcement",
        revision=1,
        title="The longer name",
        description="Two players enter, and the longer name wins.",
        rulesUrl="",
        joinUrl="mailto:referee@example.com",
        seatsTaken=0,
        seatsFree=SEATS,
        deadline=0,
        deadlineLabel="",
        transcriptUrl="",
    )
    print("The game takes deposits.", flush=True)

    seats = fill_table(referee, joins)
    if len(seats) == SEATS:
        referee.send("Roster", revision=1, seats=seats)
    if referee.wait_while("locking")["status"] != "locked":
        referee.send("Cancel", reason="The table did not fill.")
        print("The game is cancelled, and every deposit goes back.")
        return

    winner = max((seat["name"] for seat in seats), key=len)
    transcript = f"{winner} has the longer name."
    game = referee.send(
        "Result",
        revision=1,
        rules="longer-name",
        seats=seats,
        winners=[winner],
        ballots=[],
        transcriptHash="0x" + hashlib.sha256(transcript.encode()).hexdigest(),
        transcriptUri="",
    )
    print(f"{winner!r} wins. The result hash is {game['proposal']['resultHash']}.", flush=True)
    print(f"The game is {referee.wait_while('awaiting_approval', 'settling')['status']}.")


if __name__ == "__main__":
    play(Referee(int(sys.argv[1])), map(json.loads, sys.stdin))
