# The package is named like an import, every parameter needs a setting, and names clash or hold quotes.
openapi: 3.1.0
info: {title: Awkward names, version: "1"}
security: [{oauth: [], key: []}]
paths:
  /a`"*/{url}/{kind}:
    get:
      operationId: "測定\n\"`"
      parameters:
        - {name: url, in: path, required: true, schema: {type: string}}
        - {name: kind, in: path, required: true, schema: {type: string, enum: ['a"b', c]}}
        - {name: client_id, in: query, required: true, schema: {type: integer}}
        - {name: "${HOME}", in: query, required: true, schema: {type: array, items: {type: number}}}
        - {name: 日, in: query, required: true, schema: {type: string, format: date}}
        - {name: 月, in: query, required: true, schema: {type: boolean}}
        - {name: startTime, in: query, required: true, schema: {type: string, format: date-time}}
        - {name: endTime, in: query, required: true, schema: {type: string, format: date-time}}
        - {name: page, in: query, required: true, schema: {type: integer}}
        - {name: page_size, in: query, required: true, schema: {type: integer}}
      responses:
        "200": {description: "", content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Node"}}}}}
components:
  securitySchemes:
    oauth: {type: oauth2, flows: {clientCredentials: {tokenUrl: "https://login.example/token", scopes: {}}}}
    key: {type: apiKey, in: query, name: key}
  schemas:
    Node:
      type: object
      required: ["a`\"b", next]
      properties:
        "a`\"b": {type: string, const: "`<"}
        next: {oneOf: [{$ref: "#/components/schemas/Node"}, {type: integer}]}
