# SPDX-License-Identifier: GPL-3.0-or-later
"""A guest's one service. It serves what was in ~/www when a stand-in for systemctl last started or reloaded it."""

from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

_SYSTEMCTL = """\
#!/bin/sh
# In place of systemctl: a role must not reach the services of the machine that runs the sandbox.
for word; do case $word in -*) ;; *) verb=$word; break ;; esac; done
cd || exit
load() {
    loaded=$(mktemp -d .service/www.XXXXXX)
    [ ! -d www ] || cp -RL www/. "$loaded" || exit
    ln -s "${loaded#*/}" .service/next && mv -T .service/next .service/loaded
}
stop() { mkdir -p .service && touch .service/stopped; }
start() { stop && sleep 0.5 && load && rm .service/stopped; }
state=inactive
[ -e .service/loaded ] && [ ! -e .service/stopped ] && state=active
case $verb in
    start) [ $state = active ] || start ;;
    restart) start ;;
    reload) [ $state = active ] && load ;;
    stop) stop ;;
    enable) mkdir -p .service && touch .service/enabled ;;
    disable) rm -f .service/enabled ;;
    is-enabled) if [ -e .service/enabled ]; then echo enabled; else echo disabled; exit 1; fi ;;
    is-active) echo $state; [ $state = active ] || exit 3 ;;
    show) printf 'LoadState=loaded\\nActiveState=%s\\n' $state ;;
    daemon-reload | list-jobs) ;;
    *) echo "The sandbox's systemctl has no '$verb'." >&2; exit 1 ;;
esac
"""
PROGRAMS = {"systemctl": _SYSTEMCTL}


@dataclass(frozen=True)
class Application:
    status: HTTPStatus = HTTPStatus.OK
    page: str | None = None


def running(home: Path) -> Application | None:
    """None while it is stopped or starting. A guest on which nothing was ever started answers all the same."""
    if (home / ".service/stopped").exists():
        return None
    loaded = (home / ".service/loaded").resolve()
    page = None
    with suppress(OSError):
        page = (loaded / "index.html").read_text(errors="replace").strip()
    try:
        return Application(HTTPStatus(int((loaded / "status").read_text())), page)
    except FileNotFoundError:
        return Application(HTTPStatus.NOT_FOUND if page is None and any(loaded.glob("*")) else HTTPStatus.OK, page)
    except (OSError, ValueError):
        return Application(HTTPStatus.INTERNAL_SERVER_ERROR, page)
