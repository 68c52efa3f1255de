spec: swagger.yaml
out: ../../generated/messagelogs

# Like most OData specs, this one has no operationIds.
names:
  GET /MessageLogs('{MessageGuid}'): GetMessageLog
  GET /MessageLogs('{MessageGuid}')/Attachments: GetAttachments
  GET /Attachments('{Id}')/$value: DownloadAttachment
  POST /RetryRequests: RequestRetry
