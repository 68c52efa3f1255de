# The source uses NTLM, and its list is wrapped in an object that may be absent.
openapi: 3.1.0
info: {title: Windows, version: "1"}
security: [{windows: []}]
paths:
  /servers:
    get:
      responses:
        "204": {description: ""}
        "200":
          description: ""
          content:
            application/json:
              schema: {type: object, required: [site], properties: {site: {type: string}, Items: {type: array, items: {}}}}
components:
  securitySchemes:
    windows: {type: http, scheme: negotiate}
