# SPDX-License-Identifier: GPL-3.0-or-later
"""A Prometheus that scrapes the guests, and the oracle's rules for releases that it judges. No code of the product."""

import re

PROMETHEUS = {"url": "http://127.0.0.1:9090"}
"""No request goes there."""
ERRORS = {"name": "errors", "query": 'max(errors{instance=~"%new%"})', "max": 0.01}
VERIFY = {"seconds": 60, "checks": [ERRORS]}
FLAWED = "flawed"
"""The fate of an image whose guests pass every health check, and count errors."""

_SELECTOR = re.compile(r'errors\{instance=~"([^"]*)"\}(?:\[(\d+)s\])?')


class Metrics:
    """It knows one metric. A query gives the largest value of its first selector, less that of its second."""

    def __init__(self, project):
        self.project, self.asked = project, []
        self.instead = lambda: None
        """Gives the value to answer with, or a list of them, if not the true one."""
        self._last_error = {}

    def scrape(self):
        """By `instance`. It finds its targets by their mark, so not a detached server, whose name a member may get."""
        found = {}
        for server in (it for it in self.project.servers.values() if it["on"] and "flotilla" in it["metadata"]):
            found[instance := f"{server['name']}:9100"] = flawed = server["fate"] == FLAWED or server.get("errs", False)
            self._last_error |= {instance: self.project.now} if flawed else {}
        return found

    def series(self, query):
        now, scraped, values = self.project.now, self.scrape(), []
        for pattern, seconds in _SELECTOR.findall(query):
            matched = [it for it in scraped if re.fullmatch(pattern.replace("\\\\", "\\"), it)]
            self.asked += [] if values else [(now, matched)]
            erring = [it for it in matched if self._last_error.get(it, 0) >= now - int(seconds or 0)]
            values.append(0.5 * bool(erring) if matched else None)
        if (instead := self.instead()) is not None:
            return instead if isinstance(instead, list) else [instead]
        return [] if None in values else [values[0] - sum(values[1:])]


def _verify(wishes):
    """What the group's version is yet to be judged by."""
    release = wishes.get("release", {})
    on_its_way = any(it["spec"] != wishes["spec"] for it in wishes.get("former_recipes", ()))
    went_back = "rejection" in wishes or not on_its_way
    return None if went_back or release.get("proof", {}).get("whole") else release.get("terms", {}).get("verify")


def _is_flawed_anew(wishes):
    image = wishes["spec"].get("image_name", "")
    return image.startswith(FLAWED) and all(it["spec"]["image_name"] != image for it in wishes["former_recipes"])


def spreads(oracle, slot, image_id):
    """Whether a server is being booted that takes a flawed version past a first step of one member."""
    wishes = oracle.wishes
    if not (_verify(wishes) and _is_flawed_anew(wishes) and image_id == wishes["spec"]["image_id"]):
        return False
    cause = oracle.staying.get(slot, {}).get("replacement", {}).get("cause")
    serving = (it for other, found in oracle.serving().items() if other != slot for it in found)
    shown = any(oracle.project.servers[it]["image_id"] == image_id for it in serving)
    return cause is None or (cause == "rollout" and shown and "1" in wishes["release"]["terms"].get("steps", ()))


def promotes(oracle, before):
    """Whether the record has just let a flawed version go, which no task has asked for."""
    now, options = oracle.wishes, oracle.options
    if not (_verify(before) and _is_flawed_anew(before)) or now["spec"] != before["spec"]:
        return False
    asked = "verify" in (options.get("rollout") or {}) or "rolling_update" in options
    running = (it for slot in oracle.staying for it in oracle.members().get(slot, ()) if it["launched"])
    ended = not now.get("release", {}).get("terms", {}).get("verify") or now["release"].get("proof", {}).get("whole")
    return ended and not asked and any(it["image_id"] == now["spec"]["image_id"] for it in running)
