# The locks in this directory were written from this spec by the releases that had their versions.
# It has an example of each fact that only a later version records.
openapi: 3.0.3
info: {title: Plant, version: "1"}
servers: [{url: "https://plant.example/{version}", variables: {version: {default: v1}}}]
security: [{}, {key: []}]
paths:
  /tags/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getTag
      deprecated: true
      parameters:
        - {name: depth, in: query, deprecated: true, schema: {type: integer, default: 1}}
        - {name: filter, in: query, allowReserved: true, schema: {type: string}}
      responses:
        "200": {description: A tag., content: {application/json: {schema: {$ref: "#/components/schemas/Tag"}}}}
        "204": {description: No tag.}
    post:
      operationId: setTag
      parameters: [{name: Idempotency-Key, in: header, schema: {type: string}}]
      requestBody: {required: true, content: {application/xml: {schema: {$ref: "#/components/schemas/Tag"}}}}
      responses: {"201": {description: Done.}}
  /alarms:
    post:
      operationId: raiseAlarm
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {properties: {tags: {type: array, items: {type: string}}}}
            encoding: {tags: {style: pipeDelimited, explode: false}}
      responses:
        "200": {description: An alarm., content: {application/json: {schema: {$ref: "#/components/schemas/Alarm"}}}}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}
  schemas:
    Tag:
      additionalProperties: false
      required: [aliases, secret]
      properties:
        aliases: {type: array, nullable: true, items: {type: string}}
        secret: {type: string, writeOnly: true}
        unit: {type: string, default: bar, xml: {attribute: true}}
        labels: {type: array, items: {type: string}}
    Alarm:
      oneOf: [{$ref: "#/components/schemas/Trip"}, {$ref: "#/components/schemas/Limit"}]
      discriminator: {propertyName: kind}
    Trip: {deprecated: true, required: [kind], properties: {kind: {type: string}}}
    Limit: {required: [kind], properties: {kind: {type: string}}}
