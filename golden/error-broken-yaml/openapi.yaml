openapi: 3.0.3
info: {title: Tags, version: "1"}
paths:
  /tags:
    get:
      tags: [plant, history
      responses:
        "204": {description: No tags}
