"""Timing a call, and summing up many such times."""

import math
import time


def seconds_for(action, *arguments, **options):
    began = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - began


def percentile_95(values):
    return sorted(values)[math.ceil(0.95 * len(values)) - 1]
