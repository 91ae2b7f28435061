---
# For the role motd, which runs on each new server if the job has `scaled_service_roles: [motd]`.
motd_greeting: Welcome
