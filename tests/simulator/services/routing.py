# SPDX-License-Identifier: GPL-3.0-or-later
"""From a request to the function that answers it."""

import re
from functools import lru_cache

ROUTES = {}


class ApiError(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


def route(service, method, pattern):
    """A `*` stands for one part of the path. The function gets the project, the query, the body and those parts."""

    def register(handler):
        ROUTES.setdefault((service, method), []).append((re.compile(pattern.replace("*", "([^/]+)")), handler))
        return handler

    return register


@lru_cache(4096)
def resolve(service, method, path):
    for pattern, handler in ROUTES.get((service, method), ()):
        if match := pattern.fullmatch(path):
            return handler, match.groups()
    raise NotImplementedError(f"The simulator has no {method} {path} in {service}")


def one(table, key):
    if key not in table:
        raise ApiError(404, f"{key} could not be found")
    return table[key]
