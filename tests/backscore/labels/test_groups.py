from tests.site import tickets


def test_a_refit_says_when_grouping_drops_most_cases(site):
    site.load([row | {"body": f"Where is order {number}?"} for number, row in enumerate(tickets(150))])
    site.settle()
    reason = site.value("select reason from backscore.refit order by id desc limit 1")
    assert "119 of the 120 cases are near-duplicates of another, which leaves 1." in reason
