# Values for an Argo CD hub that serves many teams. docs/guides/hub.md explains each part.
cluster: hub
image:
  repository: registry.example.com/drift-reporter
# This Secret holds SLACK_BOT_TOKEN.
existingSecret: drift-reporter-secrets
deep: true

config:
  show: [diagnosis, resources, destination, project, file]
  # A commit that does not render will not mend itself, so it need not wait for the usual hour.
  drift_age_for: {RenderFailed: 2m}
  digest: {schedule: "0 9 * * 1-5", timezone: Europe/Berlin}
  sinks:
    # Each team hears of its own apps, in the channels that they or their project subscribe to.
    # The rest, and any fault that is shared, goes to the platform's channel.
    - name: teams
      type: slack
      token: {env: SLACK_BOT_TOKEN}
      channel: "#platform-alerts"
      channels: ["team-*"]
      exclude: {labels: {env: preview}}
      remind_every: 24h
      digest_when: needed

    # Previews break all day long, so their team hears of them only once a day.
    - name: previews
      type: slack
      token: {env: SLACK_BOT_TOKEN}
      channel: "#platform-alerts"
      channels: ["team-*"]
      match: {labels: {env: preview}}
      events: [digest]
      digest_when: needed

    # The pager is on trial, and `drift-reporter sent` lists whom it would have woken.
    # To go live, replace `shadow` with `routing_key: {env: PAGERDUTY_ROUTING_KEY}`.
    - name: oncall
      type: pagerduty
      shadow: true
      match: {destinations: ["prod-*"]}
      exclude: {labels: {env: preview}}
