"""One process of a rival: python -m benchmarks.rivals MODULE enqueue|work."""

import importlib
import inspect
import sys

import uvloop

module, step = sys.argv[1:]
action = getattr(importlib.import_module(f"benchmarks.rivals.{module}"), step)
if inspect.iscoroutinefunction(action):
    uvloop.run(action())
else:
    action()
