# cwtloc with a broker of its own: MQTT_PASSWORD=... docker compose up -d
services:
  cwtloc:
    build: .
    restart: unless-stopped
    depends_on: [mosquitto]
    ports: ["8003:8003"]
    volumes: ["cwtloc:/data"]
    environment:
      CWTLOC_MQTT: mqtt://cwtloc@mosquitto
      CWTLOC_MQTT_PASSWORD: ${MQTT_PASSWORD:?Set MQTT_PASSWORD to a password of your own}
      CWTLOC_RECEIVERS: "true"

  mosquitto:
    image: eclipse-mosquitto:2
    restart: unless-stopped
    ports: ["1883:1883"]
    volumes:
      - ./deploy/mosquitto.conf:/mosquitto/config/mosquitto.conf:ro
      - mosquitto:/mosquitto/data
    environment:
      MQTT_PASSWORD: ${MQTT_PASSWORD}
    command:
      - sh
      - -ec
      - |
        rm -f /mosquitto/data/passwords
        mosquitto_passwd -b -c /mosquitto/data/passwords cwtloc "$$MQTT_PASSWORD"
        chown mosquitto /mosquitto/data/passwords
        exec mosquitto -c /mosquitto/config/mosquitto.conf

volumes:
  cwtloc:
  mosquitto:
