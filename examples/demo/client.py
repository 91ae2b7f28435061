# SPDX-License-Identifier: GPL-3.0-or-later
"""The demo's load balancer and its client.

`client.py` makes the load balancer. `client.py FILE` sends requests to it for as long as that file exists.
"""

import sys
import time
from pathlib import Path

import openstack

from tests.harness.load import Load

PORT = 8000


def main() -> None:
    cloud = openstack.connect()
    if not (balancer := cloud.load_balancer.find_load_balancer("web")):
        pool = {"name": "web", "protocol": "HTTP", "lb_algorithm": "ROUND_ROBIN"}
        listener = {"protocol": "HTTP", "protocol_port": PORT, "default_pool": pool}
        subnet = cloud.network.find_subnet("private")
        balancer = cloud.load_balancer.create_load_balancer(name="web", vip_subnet_id=subnet.id, listeners=[listener])
    if len(sys.argv) > 1:
        flag = Path(sys.argv[1])
        with Load(balancer.vip_address, PORT, rate=20) as load:
            flag.touch()
            while flag.exists():
                time.sleep(0.2)
        print(f"{len(load.lost)} of {load.sent} requests were lost, and {len(load.answered)} servers answered the rest")
        sys.exit(bool(load.lost))


if __name__ == "__main__":
    main()
