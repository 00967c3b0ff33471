import subprocess
import sys
from math import inf, nan

import pytest

from backscore.numerics.calibration.curve import Curve


def test_is_linear_between_knots_and_constant_beyond():
    assert Curve((0.2, 0.6), (0.25, 0.75))([0, 0.2, 0.4, 1]) == pytest.approx([0.25, 0.25, 0.5, 0.75])


@pytest.mark.parametrize(
    ("x", "y", "complaint"),
    [
        ((), (), "at least one knot"),
        ((0.1, 0.2), (0.1,), "2 x values but 1 y"),
        ((nan,), (0.1,), "x must be a number"),
        ((0.1,), (inf,), "y must be a number"),
        ((-0.1,), (0.1,), "from 0 to 1"),
        ((0.1,), (1.1,), "from 0 to 1"),
        (("0.1",), (0.1,), "x must be a number"),
        ((0.1,), (True,), "y must be a number"),
        ((0.1, 0.1), (0.1, 0.2), "strictly increasing"),
        ((0.1, 0.2), (0.2, 0.1), "never decrease"),
    ],
)
def test_refuses_bad_knots(x, y, complaint):
    with pytest.raises(ValueError, match=complaint):
        Curve(x, y)


def test_importing_it_loads_no_fitting_library():
    code = (
        "import sys, backscore.numerics.calibration.curve; sys.exit('scipy' in sys.modules or 'sklearn' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
