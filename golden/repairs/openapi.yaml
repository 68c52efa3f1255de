# Invalid on purpose. Each mistake has one sensible meaning, which is used, with a warning.
openapi: 3.0.3
info: {title: Dosing, version: "1"}
paths:
  /doses:
    POST:
      operationId: addDose
      parameters:
        - {name: pump, in: Query, type: integer}
        - {name: trace, in: matrix}
        - {name: dose, in: body, required: true, schema: {$ref: "#/components/schemas/Dose"}}
      responses:
        "200":
          schema: {$ref: "#/components/responses/Stored"}
        "409": {$ref: "#/components/schemas/Refusal"}
        failure: {description: Anything else}
components:
  responses:
    Stored:
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Dose"}
  schemas:
    Dose:
      properties:
        grams: {type: string}
        grams: {type: double, required: true}
        count: {type: int, pattern: 7}
        lots: {type: array, items: [{type: string}]}
        note: {type: whatever}
    Refusal:
      properties:
        reason: {type: string}
