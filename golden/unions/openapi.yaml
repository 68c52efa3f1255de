# Without a discriminator, variants are told apart by a const or by their required fields.
# Properties beside a oneOf belong to each variant. A value that matches no variant is kept raw.
openapi: 3.1.0
info: {title: Commands, version: "1"}
components:
  schemas:
    Command:
      oneOf:
        - {required: [op], properties: {op: {const: open}, percent: {type: integer}}}
        - {required: [op], properties: {op: {const: close}, percent: {type: integer}}}
    Target:
      oneOf:
        - $ref: "#/components/schemas/ByName"
        - $ref: "#/components/schemas/ByAddress"
    ByName: {required: [name], properties: {name: {type: string}}}
    ByAddress: {required: [rack, slot], properties: {rack: {type: integer}, slot: {type: integer}}}
    Trigger:
      required: [id]
      properties:
        id: {type: integer}
      oneOf:
        - {title: timed, required: [cron], properties: {cron: {type: string}}}
        - {title: level, required: [above], properties: {above: {type: number}}}
