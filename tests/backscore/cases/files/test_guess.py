from backscore.cases.files.guess import Guess, guess_columns
from backscore.cases.files.table import open_table


def guess(export, header, row):
    with open_table(export(header + "\n" + "".join(row(number) + "\n" for number in range(60)))) as table:
        return guess_columns(table)


def test_a_help_desks_own_names_come_first(export):
    def row(n):
        reason = "Refund" if n < 20 else "Other"
        return f"INC{n},3/4/2025 6:04,3/5/2025 6:04,Body {n},Subject {n},a long note on how it ended {n},{reason},null"

    header = "number,opened_at,closed_at,description,short_description,close_notes,reason,empty"
    assert guess(export, header, row) == Guess(
        "number", "opened_at", ["short_description", "description"], {"reason": ["Other", "Refund"]}
    )


def test_unknown_names_give_the_longest_prose_that_was_not_written_later(export):
    def row(n):
        return f"{n},Mary Ann {n},my parcel {n} has not come yet,we looked into {n} and sent the parcel again today"

    assert guess(export, "ref,sender,story,Resolution", row) == Guess(None, None, ["story"], {})
