spec: description.json
package: api
operations:
  Stream_GetRecorded:
    paging: {style: time, param: startTime, last: Timestamp, limit: maxCount}
