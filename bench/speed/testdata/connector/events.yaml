openapi: 3.0.3
info: {title: Events, version: "1"}
paths:
  /by-offset:
    get:
      operationId: listByOffset
      parameters:
        - {name: offset, in: query, schema: {type: integer}}
        - {name: limit, in: query, schema: {type: integer}}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Event"}}
                  total: {type: integer}
  /by-cursor:
    get:
      operationId: listByCursor
      parameters:
        - {name: cursor, in: query, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer}}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Event"}}
                  nextCursor: {type: string}
components:
  schemas:
    Event:
      type: object
      required: [id, time, tag, severity, message, value, acknowledged]
      properties:
        id: {type: string}
        time: {type: string, format: date-time}
        tag: {type: string}
        severity: {type: integer}
        message: {type: string}
        value: {type: number}
        acknowledged: {type: boolean}
        unit: {type: string}
        operator: {type: string}
