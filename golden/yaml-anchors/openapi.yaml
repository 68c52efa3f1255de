# An alias is its anchor's value. A merge key adds the keys that the mapping lacks,
# and of two merged mappings the first wins.
openapi: 3.0.3
info: {title: Pumps, version: "1"}
x-shared:
  line: &line {name: line, in: query, schema: {type: integer}}
  audit: &audit
    changedBy: {type: string}
    revision: {type: integer}
  legacy: &legacy
    changedBy: {type: integer}
    serial: {type: string}
paths:
  /pumps:
    get:
      operationId: getPump
      parameters:
        - *line
        - {<<: *line, name: bay, required: true}
      responses:
        "200":
          description: The pump
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Pump"}
components:
  schemas:
    Pump:
      properties:
        <<: [*audit, *legacy]
        revision: {type: string}
