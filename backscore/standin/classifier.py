"""A small real model for the refund question. Naive Bayes counts related words twice, so it is overconfident."""

from collections.abc import Callable
from datetime import UTC, datetime

from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from backscore.demo.tickets import sample_tickets

# Nobody draws sample tickets with this seed by chance, so the model has never seen the labels that judge it.
TRAINING_SEED = 7_041_776_193
TRAINING_TICKETS = 2000


def train_refund_classifier() -> Callable[[str], float]:
    tickets = sample_tickets(TRAINING_TICKETS, TRAINING_SEED, datetime(2020, 1, 1, tzinfo=UTC))
    vectorizer = CountVectorizer(token_pattern=r"[a-z']+")
    counts = vectorizer.fit_transform(f"{ticket.subject}\n\n{ticket.body}" for ticket in tickets)
    model = MultinomialNB().fit(counts, [ticket.refund for ticket in tickets])

    # Adding up log odds gives what predict_proba would, without its checks on every single text.
    log_odds = (model.feature_log_prob_[1] - model.feature_log_prob_[0]).tolist()
    evidence = dict(zip(vectorizer.get_feature_names_out(), log_odds, strict=True))
    prior = model.class_log_prior_[1] - model.class_log_prior_[0]
    terms = vectorizer.build_analyzer()
    return lambda text: float(expit(prior + sum(evidence.get(term, 0.0) for term in terms(text))))
