openapi: 3.0.3
info: {title: Health, version: "1"}
paths:
  /health:
    get:
      x-sturdy-healthcheck: true
      responses:
        "204": {description: Healthy}
