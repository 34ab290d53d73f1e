# At https://api.slack.com/apps, choose Create New App, then From a manifest. docs/chat.md has the other steps.
display_information:
  name: Hal-o-swarm
  description: Supervises your coding agents
features:
  bot_user:
    display_name: Hal
  slash_commands:
    # Slack reserves names such as /status, so one command takes them all.
    - command: /hal
      description: Look at the fleet, and steer it
      usage_hint: status | approvals | inject PROJECT MESSAGE | help
      should_escape: false
oauth_config:
  scopes:
    bot:
      - chat:write
      - commands
      # For replies in a run's thread, in public and in private channels.
      - channels:history
      - groups:history
settings:
  event_subscriptions:
    bot_events:
      - message.channels
      - message.groups
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
