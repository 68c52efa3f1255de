openapi: 3.0.3
info: {title: Samples, version: "1"}
components:
  schemas:
    Sample: {type: number}
    Series:
      type: array
      items: {$ref: "#/components/schemas/Smaple"}
