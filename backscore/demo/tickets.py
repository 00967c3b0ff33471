"""Generated support tickets, each with the truth about whether it asks for a refund."""

import random
import re
from dataclasses import dataclass
from datetime import datetime, timedelta

PERIOD = timedelta(days=90)
TEMPLATED_SHARE = 0.15


@dataclass(frozen=True, slots=True)
class SampleTicket:
    id: str
    created_at: datetime
    subject: str
    body: str
    brand: str
    refund: bool


# In every phrase, <a|b> is a choice of wording, and {item}, {order} and {days} are the ticket's own.

BRANDS = {
    "Fernloop": ("rain jacket", "backpack", "tent", "sleeping bag", "head torch", "fleece"),
    "Kettlewick": ("kettle", "blender", "coffee grinder", "toaster", "frying pan", "kitchen scale"),
    "Voltbrook": ("speaker", "keyboard", "charger", "desk lamp", "webcam", "monitor"),
}


@dataclass(frozen=True)
class Topic:
    frequency: int
    refund_share: float
    subject: str
    story: str
    other_request: str


TOPICS = (
    Topic(
        2,
        0.58,
        "<Charged twice|Wrong amount|Question about a payment|Billing problem> <on|for> order {order}",
        "<My bank statement shows|I noticed|There seems to be|I was surprised by> <a second charge|an extra fee|a "
        "higher price|a payment I do not recognise> for the {item}. <The receipt says something else|It left my "
        "account {days} days ago|I only pressed the button once|The discount code was not applied>.",
        "<Please explain|Please confirm|Someone should check> <what the charge is for|that it is only a hold>.",
    ),
    Topic(
        3,
        0.42,
        "<Broken|Faulty|Damaged|Disappointed with my> {item}",
        "The {item} <arrived with a crack|stopped working after {days} days|came with parts missing|is already "
        "falling apart|looks used>. <The box was crushed|I have attached photos|I followed the care guide|This is "
        "the second time|It was hardly out of the wrapping>.",
        "<Please send|I need|I would like|Please arrange> <a replacement|a repair|a new one|the spare part>.",
    ),
    Topic(
        4,
        0.2,
        "<Where is|Still waiting for|No sign of|Late delivery of> <my {item}|order {order}|my parcel>",
        "I <ordered|paid for|bought> a {item} {days} days ago and <it has not arrived|tracking has not moved|the "
        "courier says it was delivered|I have heard nothing>. <My neighbours do not have it|The depot does not "
        "answer|I stayed home all day|The promised date has passed>.",
        "<Please|Kindly|I need you to> <say when it will come|chase the courier|send it again|use my work address>.",
    ),
    Topic(
        2,
        0.33,
        "<Cancel|Change|Renewal of|Question about> my <membership|care plan|subscription>",
        "My <membership|care plan|subscription> <renewed without warning|went up in price|is due in {days} days|is "
        "of no use to me now>. <I thought I had cancelled|I never got a reminder|I no longer have the {item}|The "
        "settings page is confusing>.",
        "<Please|Kindly|I need you to> <stop it from next month|move me to the cheaper plan|pause it for a while>.",
    ),
    Topic(
        2,
        0.03,
        "<Cannot log in|Password reset|Locked out|Trouble with my account>",
        "<The app|Your website|The login page> <rejects my password|keeps signing me out|shows a blank screen> when "
        "I <look up order {order}|register my {item}|open my profile>. <The reset email never comes|I tried another "
        "browser|It began {days} days ago>.",
        "<Please|Kindly|I need you to> <unlock my account|send a new link|update my email address>.",
    ),
    Topic(
        3,
        0.05,
        "<Question about|Help with|Advice on|Instructions for> the {item}",
        "I <just unpacked|was given|am getting to know> the {item} and <cannot work out how to clean it|wonder about "
        "the warranty|am unsure it is the right size|have lost the manual>. <The product page does not say|Reviews "
        "disagree|The shop could not tell me>.",
        "<Can you send|Do you have|Where can I find> <a guide|the measurements|a video|the full details>?",
    ),
)

OPENINGS = "<Hello,|Hi,|Hi there,|Good morning,|Dear support,|Hello again,|>"
ASIDES = (
    "<I have been a customer for years|It was meant as a present|I am away from next week|I wrote {days} days ago "
    "too|Your phone line was busy|The chat window closed on me|My order number is {order}|A friend recommended "
    "you|I am easiest to reach by email|We are moving house soon|I usually like your products>."
)
CLOSINGS = "<Thanks.|Thank you.|Kind regards.|Please reply soon.|Many thanks for your help.|Sent from my phone|>"

REFUND_REQUESTS = (
    "<Please|Kindly|I need you to> <refund me|issue a refund|return my money|reverse the payment>.",
    "<I want|I would like|I expect> <a full refund|a partial refund|my money back|to be reimbursed>.",
    "<Just put it back on my card|I should not be paying for this, so undo it|Take it back and we are even>.",
    "<I do not want a replacement|I no longer need it|Never mind fixing it>, <only what I paid|just a refund>.",
)
# They use a refund's words without asking for one, which word counts cannot tell.
DECOYS = (
    "<I do not want|I am not asking for|There is no need for> <a refund|my money back|to be reimbursed>.",
    "<Last time you were quick to|I know you could|A colleague said you would> <refund me|issue a refund|return my "
    "money>, but that is not what I need.",
    "<Thanks for|I already received> <a full refund|a partial refund|my money back> on an earlier order.",
)
DECOY_SHARE = 0.3
# Many who want their money back ask for something else first.
SECOND_THOUGHTS_SHARE = 0.55

# What web forms and apps send: the same words again and again, as (subject, body, refund).
TEMPLATES = (
    ("Return form", "I am returning order {order} under your returns policy. Please refund the original card.", True),
    ("Duplicate payment", "My card was charged twice for one order. Please send the second payment back.", True),
    ("Order status", "Please tell me where order {order} is and on which day I can expect the delivery.", False),
    ("Invoice request", "Please send me a copy of the invoice for order {order}, with the tax shown.", False),
    ("Exchange form", "I am returning order {order} and would like another size instead of a refund.", False),
    ("Unsubscribe", "Please remove my address from your mailing list and stop sending me offers.", False),
    ("Call me back", "I could not get through on the phone. Please call me back about order {order}.", False),
    ("Password help", "I have forgotten my password and the reset link does not work. Please help.", False),
)

WORDING = re.compile(r"<([^>]*)>")
TOPIC_DECK = [topic for topic in TOPICS for _ in range(topic.frequency)]


def sample_tickets(count: int, seed: int, end: datetime, period: timedelta = PERIOD) -> list[SampleTicket]:
    """Tickets from the period before `end`, oldest first. The same count and seed give the same texts."""
    chance = random.Random(seed)
    ages = sorted((chance.randint(1, int(period.total_seconds())) for _ in range(count)), reverse=True)
    return [_ticket(chance, f"T-{number:06}", end - timedelta(seconds=age)) for number, age in enumerate(ages, start=1)]


def _ticket(chance: random.Random, ticket_id: str, created_at: datetime) -> SampleTicket:
    subject, body, refund = chance.choice(TEMPLATES) if chance.random() < TEMPLATED_SHARE else _compose(chance)
    brand = chance.choice(list(BRANDS))
    details = {
        "item": chance.choice(BRANDS[brand]),
        "order": chance.randrange(10_000, 100_000),
        "days": chance.randrange(2, 30),
    }

    def word(phrase: str) -> str:
        return WORDING.sub(lambda wording: chance.choice(wording[1].split("|")), phrase).format_map(details).strip()

    return SampleTicket(ticket_id, created_at, word(subject), word(body), brand, refund)


def _compose(chance: random.Random) -> tuple[str, str, bool]:
    topic = chance.choice(TOPIC_DECK)
    refund = chance.random() < topic.refund_share
    if refund:
        request = chance.choice(REFUND_REQUESTS)
        if chance.random() < SECOND_THOUGHTS_SHARE:
            request = f"{topic.other_request} <On second thought, no.|Actually, forget that.|Or rather:> {request}"
    else:
        request = topic.other_request
        if chance.random() < DECOY_SHARE:
            request = f"{chance.choice(DECOYS)} {request}"
    return topic.subject, f"{OPENINGS} {topic.story} {ASIDES} {request} {CLOSINGS}", refund
