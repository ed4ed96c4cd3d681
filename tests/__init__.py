import os

# As in `oddly`, and before numpy is imported. Idle BLAS threads spin, and starve parallel tests.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
