# Each scheme has an option. An operation gets the credentials of one of its alternatives,
# and none if it asks for none.
openapi: 3.0.3
info: {title: Gatehouse, version: "1"}
security: [{password: []}]
paths:
  /inherited:
    get:
      operationId: inherited
      responses: &done
        "204": {description: Done}
  /open:
    get: {operationId: open, security: [], responses: *done}
  /either:
    get:
      operationId: either
      security: [{token: []}, {site: [], session: []}]
      responses: *done
  /signed:
    get: {operationId: signed, security: [{link: []}], responses: *done}
  /machine:
    get: {operationId: machine, security: [{robot: [read]}], responses: *done}
  /domain:
    get: {operationId: domain, security: [{windows: []}], responses: *done}
components:
  securitySchemes:
    password: {type: http, scheme: basic}
    token: {type: http, scheme: bearer}
    robot:
      type: oauth2
      flows:
        clientCredentials: {tokenUrl: "https://vendor.example/token", scopes: {read: Read}}
    windows: {type: http, scheme: Negotiate}
    site: {type: apiKey, in: header, name: X-Site-Key}
    session: {type: apiKey, in: cookie, name: sid}
    link: {type: apiKey, in: query, name: sig}
