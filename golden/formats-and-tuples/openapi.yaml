# Each format has a Go type that loses nothing. A tuple is a struct that keeps further items.
openapi: 3.1.0
info: {title: Readings, version: "1"}
components:
  schemas:
    Reading:
      required: [at, day, raw, small, large, counter, cost, price]
      properties:
        at: {type: string, format: date-time}
        day: {type: string, format: date}
        raw: {type: string, format: byte}
        small: {type: integer, format: int8}
        large: {type: integer, format: uint64}
        counter: {type: string, format: int64}
        cost: {type: number, format: decimal}
        price: {type: string, format: decimal}
    Point:
      type: array
      minItems: 2
      prefixItems:
        - {title: time, type: integer}
        - {title: value, type: number}
        - {title: quality, type: string}
      items: {type: boolean}
