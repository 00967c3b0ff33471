"""Who is labelling what."""

from dataclasses import dataclass

from backscore.core.contracts import Contract


@dataclass(frozen=True)
class Seat:
    contract: Contract
    labeller: str
    settling: bool  # they are going through disagreements, and not through new cases

    @property
    def question(self) -> str:
        return self.contract.terms.question

    @property
    def address(self) -> str:
        return f"/label?question={self.question}" + "&settling=true" * self.settling

    @property
    def parameters(self) -> dict[str, object]:
        """What the page's queries know of it."""
        return {
            "question": self.question,
            "question_key": self.contract.question_key,
            "contract": self.contract.key,
            "label_set": self.contract.label_set,
            "labeller": self.labeller,
            "settling": self.settling,
        }
