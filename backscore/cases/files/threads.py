"""Which messages of a mailbox belong to one ticket."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple


class Envelope(NamedTuple):
    id: str
    earlier: str  # the id of the first message that it refers to, if any
    sender: str
    recipient: str


def threads_of(messages: Sequence[Envelope]) -> dict[str, str]:
    """Each message's thread, which is named by the id of its first message.

    Several customers may answer one newsletter. So where several people wrote to the mailbox in a thread that none of
    them began, each has a thread of their own.
    """
    roots = _roots({message.id: message.earlier for message in messages if message.id})
    recipients = Counter(message.recipient for message in messages if message.recipient)
    own_address = max(recipients, key=recipients.__getitem__, default=None)
    received = [message for message in messages if message.id and message.recipient == own_address]
    senders = defaultdict[str, set[str]](set)
    for message in received:
        senders[roots[message.id]].add(message.sender)
    begun = {message.id for message in received}
    return roots | {
        message.id: f"{root}/{hashlib.sha256(message.sender.encode()).hexdigest()[:8]}"
        for message in received
        if (root := roots[message.id]) not in begun and len(senders[root]) > 1
    }


def _roots(earlier: dict[str, str]) -> dict[str, str]:
    roots: dict[str, str] = {}
    for id in earlier:
        chain, first = {id}, id
        while first not in roots and (before := earlier.get(first)) and before not in chain:
            chain.add(first := before)
        roots |= dict.fromkeys(chain, roots.get(first, first))
    return roots
