# The config of hub-values.yaml with every sink in shadow, for docs/guides/hub.md.
cluster: hub
deep: true
show: [diagnosis, resources, destination, project, file]
drift_age_for: {RenderFailed: 2m}
digest: {schedule: "0 9 * * 1-5", timezone: Europe/Berlin}
sinks:
  - name: teams
    type: slack
    shadow: true
    channel: "#platform-alerts"
    channels: ["team-*"]
    exclude: {labels: {env: preview}}
    remind_every: 24h
    digest_when: needed
  - name: previews
    type: slack
    shadow: true
    channel: "#platform-alerts"
    channels: ["team-*"]
    match: {labels: {env: preview}}
    events: [digest]
    digest_when: needed
  - name: oncall
    type: pagerduty
    shadow: true
    match: {destinations: ["prod-*"]}
    exclude: {labels: {env: preview}}
