# The styles beside the defaults, with the values of the specification's own table,
# and allowReserved and a parameter with content.
openapi: 3.1.0
info: {title: Paints, version: "1"}
paths:
  /paints/{label}/{matrix}/{simple}:
    get:
      operationId: mix
      parameters:
        - {name: label, in: path, required: true, style: label, explode: true, schema: &colors {type: array, items: {type: string}}}
        - {name: matrix, in: path, required: true, style: matrix, schema: *colors}
        - {name: simple, in: path, required: true, explode: true, schema: &rgb {$ref: "#/components/schemas/RGB"}}
        - {name: spaces, in: query, style: spaceDelimited, schema: *colors}
        - {name: pipes, in: query, style: pipeDelimited, schema: *colors}
        - {name: spread, in: query, schema: *rgb}
        - {name: link, in: query, allowReserved: true, schema: {type: string}}
        - {name: near, in: query, content: {application/json: {schema: *rgb}}}
        - {name: X-Base, in: header, schema: *rgb}
        - {name: tint, in: cookie, explode: false, schema: *colors}
      responses:
        "204": {description: Mixed}
components:
  schemas:
    RGB:
      required: [G, R]
      properties:
        G: {type: integer}
        R: {type: integer}
