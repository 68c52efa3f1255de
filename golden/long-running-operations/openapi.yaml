openapi: 3.0.3
info: {title: Unfinished work, version: "1"}
paths:
  /report:
    post:
      operationId: makeReport
      responses: {"200": {description: The report, content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}}}
    get:
      operationId: getReport
      responses: {"200": {description: The report, content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}}}
    delete:
      operationId: dropReport
      responses: {"204": {description: Dropped}}
    put:
      operationId: queueReport
      responses: {"202": {description: Queued}}
  /export:
    post:
      operationId: export
      responses: {"200": {description: The rows, content: {text/csv: {}}}}
components:
  schemas:
    Report: {type: object, properties: {rows: {type: integer}}}
