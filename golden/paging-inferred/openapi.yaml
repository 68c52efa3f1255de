# Paging with no configuration. The search has its cursor inside an object in the body, and its list beside a second one
# in a union. The list of readings is a Spring page, with a last flag and both totals.
openapi: 3.0.3
info: {title: Inferred, version: "1"}
paths:
  /alarms/search:
    post:
      operationId: searchAlarms
      requestBody:
        required: true
        content:
          application/json:
            schema:
              properties:
                text: {type: string}
                paging: {properties: {cursor: {type: string}}}
      responses:
        "200":
          description: Alarms
          content:
            application/json:
              schema:
                oneOf:
                  - title: Found
                    required: [alarms]
                    properties:
                      alarms: {type: array, items: {type: string}}
                      units: {type: array, items: {type: string}}
                      meta: {properties: {next_cursor: {type: string}}}
                  - title: Refused
                    required: [reason]
                    properties:
                      reason: {type: string}
  /readings:
    get:
      operationId: listReadings
      parameters:
        - name: pageable
          in: query
          schema: {type: object, properties: {page: {type: integer, minimum: 1}, size: {type: integer, default: 20}}}
      responses:
        "200":
          description: Readings
          content:
            application/json:
              schema:
                properties:
                  content: {type: array, items: {type: number}}
                  last: {type: boolean}
                  totalElements: {type: integer}
                  totalPages: {type: integer}
