spec: spec.json
package: api
overlays: [fixes.yaml]
relax: # where the server sends less than its spec requires
  Task.CanceledBy: optional
  Task.Error: optional
  TasksListResponse.From: optional
  TasksListResponse.Next: optional
