---
release_summary: >-
  Groups run your own roles on their members, serve through a load balancer, follow the load, take over servers that
  already run, and change members without rebuilding them. No running server is deleted before all that its successor
  needs has been checked. Host maintenance can be left running, and ``cloud_check`` tells what works on your cloud.
  Playbooks and records of 0.1.0 keep working. Upgrade every controller of a project together, since 0.1.0 refuses a
  group whose record needs format 2.
