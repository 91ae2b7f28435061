---
argument_specs:
  main:
    short_description: Call a scaling module and run its hooks, for the other roles
    description:
      - This is a part of the roles that change a scaling group, such as scaled_service and scale. Use those.
    author: The flotilla.openstack contributors
    options:
      lifecycle_role:
        description: The role to act for.
        type: str
        required: true
