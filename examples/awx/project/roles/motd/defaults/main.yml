---
motd_version: "1.0"
