import os

os.environ.setdefault("OMP_NUM_THREADS", "1")  # as the command does, and before NumPy loads
