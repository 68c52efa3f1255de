# XML goes both ways with its names, attributes and wrapped lists.
openapi: 3.0.3
info: {title: Work orders, version: "1"}
paths:
  /order:
    put:
      operationId: putOrder
      requestBody:
        required: true
        content: &order
          application/xml:
            schema: {$ref: "#/components/schemas/Order"}
      responses:
        "200": {description: Stored, content: *order}
components:
  schemas:
    Order:
      xml: {name: order}
      required: [id]
      properties:
        id: {type: integer, xml: {attribute: true}}
        note: {type: string, xml: {name: remark}}
        steps:
          type: array
          xml: {wrapped: true}
          items: {type: string, xml: {name: step}}
