# Names in any script are exported Go names, and reach the wire as they were written.
openapi: 3.0.3
info: {title: Состояния, version: "1"}
paths:
  /状態:
    get:
      operationId: 状態を読む
      parameters:
        - {name: größe, in: query, schema: {$ref: "#/components/schemas/State"}}
      responses:
        "200":
          description: State
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Насос"}
components:
  schemas:
    State:
      type: string
      enum: [работает, 停止, متوقف, arrêté, 🔥]
    Насос:
      required: [状態]
      properties:
        状態: {$ref: "#/components/schemas/State"}
