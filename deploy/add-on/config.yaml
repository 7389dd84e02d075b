# `make add-on` puts this beside the Dockerfile, in a folder for Home Assistant to build.
name: cwtloc
slug: cwtloc
version: "VERSION"
description: Locates phones, watches and tags indoors
arch: [aarch64, amd64]
ports:
  8003/tcp: 8003
ports_description:
  8003/tcp: The page and the API
backup: cold # a copy of a running SQLite database may not open
options:
  mqtt: mqtt://USER@core-mosquitto
  mqtt_password: ""
  receivers: true
  family: home
  discovery_prefix: homeassistant
  show_addresses: false
schema:
  mqtt: str
  mqtt_password: password
  receivers: bool
  family: str
  discovery_prefix: str
  show_addresses: bool
  history_days: float?
  away_after: float?
