# SPDX-License-Identifier: GPL-3.0-or-later
"""`make test test-more` runs a seeded sample of the fault runs, and `make soak` all of them."""

import os
import random

SOAK = os.environ.get("SOAK") == "1"
SEED = os.environ.get("SEED") or "1"


def sample(cases, count):
    cases = list(cases)
    return cases if SOAK else random.Random(SEED).sample(cases, count)
