# SPDX-License-Identifier: GPL-3.0-or-later
"""What a write lets the role `reader` see: all that it sends, but for an image's data and a server's userdata."""

import base64
import hashlib
import json
from functools import lru_cache


def userdata(request):
    return base64.b64decode(request.get("user_data", "")).decode() or None


def shown(write, secrets):
    """The forms of the secrets that a reader could find."""
    if write.name == "upload_key":
        return []
    body = {**write.body["server"], "user_data": ""} if write.name == "create_server" else write.body
    text = json.dumps(body)
    return [form for secret in secrets for form in forms(secret) if form in text]


@lru_cache(256)
def forms(secret):
    """The secret as it is and in base64, and the beginning of the usual hashes of both."""
    texts = [secret, base64.b64encode(secret.encode()).decode()]
    names = ("md5", "sha1", "sha256", "sha512")
    hashes = (hashlib.new(name, it.encode()).hexdigest()[:16] for it in texts for name in names)
    return frozenset((*(it[:40] for it in texts), *hashes))
