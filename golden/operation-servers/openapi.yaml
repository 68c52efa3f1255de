openapi: 3.0.3
info: {title: Other servers, version: "1"}
servers: [{url: "https://api.example/v2"}, {url: "https://sandbox.example/v2"}]
paths:
  /files:
    servers: [{url: "https://upload.example/store/v2/"}]
    put:
      operationId: putFile
      responses: {"204": {description: Stored}}
  /status:
    get:
      operationId: getStatus
      servers: [{url: "https://sandbox.example/v2"}]
      responses: {"204": {description: Up}}
