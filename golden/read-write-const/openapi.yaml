# A request leaves out what is readOnly and fills in what is const. A response may lack what is
# writeOnly, but nothing else that is required. Unknown fields are sent back unchanged.
openapi: 3.1.0
info: {title: Operators, version: "1"}
paths:
  /operator:
    put:
      operationId: putOperator
      requestBody:
        required: true
        content: &operator
          application/json:
            schema: {$ref: "#/components/schemas/Operator"}
      responses:
        "200": {description: Stored, content: *operator}
components:
  schemas:
    Operator:
      required: [id, pin, version]
      properties:
        id: {type: integer, readOnly: true}
        pin: {type: string, writeOnly: true}
        version: {const: v2}
