"""A small real model of the generated tickets. Naive Bayes counts related words twice, so it is overconfident."""

from collections.abc import Callable
from datetime import UTC, datetime

from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from backscore.demo.tickets import SampleTicket, sample_tickets

# Nobody draws sample tickets with this seed by chance, so the model has never seen the labels that judge it.
TRAINING_SEED = 7_041_776_193
TRAINING_TICKETS = 2000

# A ticket's right answer to a question: true or false, an option's name, or a level's position from 0.
Truth = Callable[[SampleTicket], bool | str | int]


class Classifier:
    def __init__(self, truth: Truth) -> None:
        tickets = sample_tickets(TRAINING_TICKETS, TRAINING_SEED, datetime(2020, 1, 1, tzinfo=UTC))
        vectorizer = CountVectorizer(token_pattern=r"[a-z']+")
        counts = vectorizer.fit_transform(f"{ticket.subject}\n\n{ticket.body}" for ticket in tickets)
        self._model = MultinomialNB().fit(counts, [str(truth(ticket)) for ticket in tickets])
        self._words, self._columns = vectorizer.build_analyzer(), vectorizer.vocabulary_

    def probabilities(self, text: str) -> dict[str, float]:
        """Each answer, written as text, with its probability."""
        # Adding up the logarithms gives what predict_proba would, without its checks on every single text.
        columns = [self._columns[word] for word in self._words(text) if word in self._columns]
        evidence = self._model.class_log_prior_ + self._model.feature_log_prob_[:, columns].sum(axis=1)
        return dict(zip(self._model.classes_.tolist(), softmax(evidence).tolist(), strict=True))
