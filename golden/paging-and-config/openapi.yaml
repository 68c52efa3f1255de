# A vendor's file, with what it cannot say in sturdy.yaml. Logs is OData v2 and is paged by default, with /Date()/ both ways and
# quoted keys. The search is a POST that may be retried, with its cursor in the body. The export is left out, with its schema.
openapi: 3.0.3
info: {title: Vendor, version: "1"}
paths:
  /Flows('{Name}')/Logs:
    get:
      parameters: [{name: Name, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: Logs
          content:
            application/json:
              schema:
                properties:
                  d:
                    properties:
                      results: {type: array, items: {$ref: "#/components/schemas/LogDto"}}
  /search:
    post:
      operationId: search
      requestBody:
        required: true
        content:
          application/json:
            schema:
              properties:
                since: {type: string, format: date-time}
                cursor: {type: string}
      responses:
        "200":
          description: Hits
          content:
            application/json:
              schema:
                properties:
                  hits: {type: array, items: {$ref: "#/components/schemas/LogDto"}}
                  next: {type: string}
  /export:
    get:
      operationId: export
      responses:
        "200":
          description: Everything
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Export"}
components:
  schemas:
    LogDto:
      required: [id, sender]
      properties:
        id: {type: integer}
        at: {type: string, format: date-time}
        sender: {type: string}
        cost: {type: number}
    Export:
      properties:
        size: {type: integer}
